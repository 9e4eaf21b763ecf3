export type { Login, MemberInfo, Properties, SiteFiles, TenantAccess } from "./pulumi-program/clients/outputs";
export { siteXml, siteXmlFiles } from "./pulumi-program/clients/site-xml";
export { argsFromConfig } from "./pulumi-program/engine/stack-config";
export { ZooKeeperEnsemble } from "./ensemble";
export { type EnsembleReference, referToEnsemble } from "./reference";
export type * from "./pulumi-program/spec/args";
