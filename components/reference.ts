import * as pulumi from "@pulumi/pulumi";
import { withoutStack } from "./common/values/problems";
import type { ZooKeeperEnsemble } from "./ensemble";
import { JAAS_FILE } from "./pulumi-program/clients/login";
import type { SiteFiles, TenantAccess } from "./pulumi-program/clients/outputs";

type Outputs = Omit<ZooKeeperEnsemble, keyof pulumi.ComponentResource>;

/** An ensemble that another stack deploys, with the outputs of `ZooKeeperEnsemble`. */
export interface EnsembleReference extends Outputs {
  /** A tenant's access, which is secret. It fails if the ensemble has no such tenant. */
  tenant(name: string): pulumi.Output<TenantAccess>;
  /** A tenant's site files, which are secret, or else the shared ones. It fails if those would not work. */
  siteFiles(options?: { tenant?: string; external?: boolean }): pulumi.Output<SiteFiles>;
  /** The JAAS file by its name, to put beside the site files. It is secret. Under Kerberos there is no such file. */
  loginFiles(): pulumi.Output<Record<string, string>>;
  /** The JVM flags for a daemon that finds those files in `folder`. The flags hold no secret. */
  jvmFlags(options: { folder: string; tenant?: string }): pulumi.Output<string[]>;
}

export function pickTenant(tenants: Record<string, TenantAccess>, name: string): TenantAccess {
  const access = tenants[name];
  if (access) return access;
  const known = Object.keys(tenants).join(", ") || "none";
  throw withoutStack(new pulumi.RunError(`The ensemble has no tenant "${name}". Its tenants: ${known}.`));
}

export function usable(files: SiteFiles | undefined): SiteFiles {
  if (!files)
    throw withoutStack(new pulumi.RunError("The ensemble has no external addresses. Deploy it with external.enabled."));
  const contents = Object.values(files);
  if (contents.length > 0 && contents.every((properties) => Object.keys(properties).length === 0))
    throw withoutStack(new pulumi.RunError("The ensemble has tenants, so it has no shared settings. Name a tenant."));
  return files;
}

/** `stack` is a name such as `organization/zookeeper/prod`, or a reference that you already have. */
export function referToEnsemble(stack: string | pulumi.StackReference): EnsembleReference {
  const reference = typeof stack === "string" ? new pulumi.StackReference(stack) : stack;
  const output = <Key extends keyof Outputs>(key: Key): Outputs[Key] => reference.getOutput(key) as Outputs[Key];
  // A required output is requested only when it is read, because an Output that fails ends the program even if nothing
  // uses it.
  const required = <Key extends keyof Outputs>(key: Key): Outputs[Key] => reference.requireOutput(key) as Outputs[Key];
  const tenant = (name: string): pulumi.Output<TenantAccess> =>
    required("tenants").apply((all) => pickTenant(all, name));

  return {
    get namespace() {
      return required("namespace");
    },
    get priorityClassName() {
      return required("priorityClassName");
    },
    get adminSecretName() {
      return required("adminSecretName");
    },
    get connectString() {
      return required("connectString");
    },
    get members() {
      return required("members");
    },
    get hadoopConfig() {
      return required("hadoopConfig");
    },
    get certificateNames() {
      return required("certificateNames");
    },
    get tenants() {
      return required("tenants");
    },
    login: output("login"),
    nodePort: output("nodePort"),
    externalConnectString: output("externalConnectString"),
    externalHadoopConfig: output("externalHadoopConfig"),
    tenant,
    siteFiles: ({ tenant: name, external = false } = {}) =>
      name === undefined
        ? (external ? output("externalHadoopConfig") : required("hadoopConfig")).apply(usable)
        : tenant(name).apply((access) => usable(external ? access.externalSiteFiles : access.siteFiles)),
    loginFiles: () =>
      pulumi.secret(
        output("login").apply((login): Record<string, string> => (login ? { [JAAS_FILE]: login.jaasConf } : {})),
      ),
    jvmFlags({ folder, tenant: name }) {
      const ofLogin = output("login").apply((login) =>
        login ? [`-Djava.security.auth.login.config=${folder}/${JAAS_FILE}`, ...login.jvmFlags] : [],
      );
      const ofTenant = name === undefined ? pulumi.output<string[]>([]) : tenant(name).jvmFlags;
      return pulumi.unsecret(pulumi.all([ofLogin, ofTenant]).apply((lists) => lists.flat()));
    },
  };
}
