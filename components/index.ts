export type { MemberInfo } from "./clients/connect";
export type { Properties, SiteFiles } from "./clients/site-files";
export { siteXml, siteXmlFiles } from "./clients/site-xml";
export type { TenantAccess } from "./clients/tenant-access";
export { argsFromConfig } from "./engine/stack-config";
export { ZooKeeperEnsemble } from "./ensemble";
export { type EnsembleReference, referToEnsemble } from "./reference";
export type * from "./spec/args";
