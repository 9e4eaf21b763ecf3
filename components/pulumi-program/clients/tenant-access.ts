import { tenantSecretName } from "../../common/contract/names";
import type { Tenant } from "../spec/derived";
import type { Spec } from "../spec/schema";
import { type Address, connectString, internalAddresses } from "./connect";
import type { SiteFiles, TenantAccess } from "./outputs";
import { clientJvmFlags, tenantSiteFiles } from "./site-files";

export function tenantAccess(
  spec: Spec,
  tenant: Tenant,
  external: readonly Address[] | undefined,
  passwords: readonly string[],
): TenantAccess {
  const path = `/${tenant.name}`;
  const files = (addresses: readonly Address[]): SiteFiles => tenantSiteFiles(spec, tenant, addresses, passwords);
  return {
    path,
    secretName: passwords[0] && tenantSecretName(spec, tenant.name),
    password: passwords[0],
    connectString: connectString(internalAddresses(spec)) + path,
    externalConnectString: external && connectString(external) + path,
    siteFiles: files(internalAddresses(spec)),
    externalSiteFiles: external && files(external),
    jvmFlags: clientJvmFlags(spec, tenant),
  };
}
