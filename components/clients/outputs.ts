// The types of the outputs. They are public, so they import nothing of the parser's.

export interface MemberInfo {
  readonly ordinal: number;
  readonly serverId: number;
  readonly pod: string;
  readonly host: string;
  readonly zone?: string;
}

export type Properties = Record<string, string>;
/** By file name without `.xml`: `core-site`, `hdfs-site`, `yarn-site`, `hbase-site` and `hive-site`. */
export type SiteFiles = Record<string, Properties>;

export interface TenantAccess {
  /** The tenant's top znode. */
  readonly path: string;
  /** The Secret that holds `password`. Only a digest tenant has one. */
  readonly secretName?: string;
  readonly password?: string;
  /** With the tenant's chroot. */
  readonly connectString: string;
  readonly externalConnectString?: string;
  readonly siteFiles: Record<string, Record<string, string>>;
  readonly externalSiteFiles?: Record<string, Record<string, string>>;
  readonly jvmFlags: string[];
}
