// The types of the outputs. They are public, so they do not depend on the schema's types.

export interface MemberInfo {
  readonly ordinal: number;
  readonly serverId: number;
  readonly pod: string;
  readonly host: string;
  readonly zone?: string;
}

export type Properties = Record<string, string>;
/**
 * Hadoop's properties, by file name without `.xml`: `core-site`, `hdfs-site`, `yarn-site`, `hbase-site` and
 * `hive-site`.
 */
export type SiteFiles = Record<string, Properties>;

/** What every client needs to be let in, by SASL with DIGEST-MD5. */
export interface Login {
  readonly username: string;
  readonly password: string;
  /** The Secret that holds `username`, `password` and `jaas.conf`. */
  readonly secretName: string;
  /** The text of a Java client's JAAS file. */
  readonly jaasConf: string;
  /** Flags for a Java client. It also needs `-Djava.security.auth.login.config`, with the path of the JAAS file. */
  readonly jvmFlags: string[];
}

export interface TenantAccess {
  /** The tenant's top znode. */
  readonly path: string;
  /** The Secret that holds `password`. Only a digest tenant has one. */
  readonly secretName?: string;
  readonly password?: string;
  /** The connect string, with the tenant's path as its chroot. */
  readonly connectString: string;
  readonly externalConnectString?: string;
  readonly siteFiles: Record<string, Record<string, string>>;
  readonly externalSiteFiles?: Record<string, Record<string, string>>;
  readonly jvmFlags: string[];
}
