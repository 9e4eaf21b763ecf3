import * as pulumi from "@pulumi/pulumi";
import { adminSecretName, COMPONENT_TYPE } from "./common/contract/names";
import { reportOf } from "./common/contract/report";
import { connectString, externalAddresses, internalAddresses, members } from "./pulumi-program/clients/connect";
import { login } from "./pulumi-program/clients/login";
import type { Login, MemberInfo, TenantAccess } from "./pulumi-program/clients/outputs";
import { sharedSiteFiles } from "./pulumi-program/clients/site-files";
import { tenantAccess } from "./pulumi-program/clients/tenant-access";
import { childAliases } from "./pulumi-program/engine/aliases";
import { Children } from "./pulumi-program/engine/children";
import { extras } from "./pulumi-program/engine/extras";
import { accepted, checkPasswords, generator, loginPart, tenantPasswords } from "./pulumi-program/engine/passwords";
import { isDeferred, Placeholders } from "./pulumi-program/engine/placeholders";
import { published } from "./pulumi-program/engine/published";
import { readArgs } from "./pulumi-program/engine/read-args";
import { claimPlace, guardFixedFields } from "./pulumi-program/engine/review";
import { foundPasswords, secrets } from "./pulumi-program/engine/secrets";
import { update } from "./pulumi-program/engine/update";
import type { FixedFields } from "./pulumi-program/preview/change";
import { imageWarning } from "./pulumi-program/spec/advisories";
import type { ZooKeeperEnsembleArgs } from "./pulumi-program/spec/args";
import {
  acceptedLogins,
  certificateNames,
  hasExternal,
  priorityClassName,
  tenants,
} from "./pulumi-program/spec/derived";
import { specWarnings } from "./pulumi-program/spec/warnings";

/** A ZooKeeper ensemble that every update changes without losing a write or a quorum. */
export class ZooKeeperEnsemble extends pulumi.ComponentResource {
  declare readonly namespace: pulumi.Output<string>;
  declare readonly priorityClassName: pulumi.Output<string>;
  /** The Secret that holds the password of the digest user `super`. */
  declare readonly adminSecretName: pulumi.Output<string>;
  /** What clients log in with. It is secret, and absent under Kerberos. */
  declare readonly login: pulumi.Output<Login | undefined>;
  /** The addresses of all members, for clients in the cluster. */
  declare readonly connectString: pulumi.Output<string>;
  declare readonly nodePort: pulumi.Output<number | undefined>;
  declare readonly externalConnectString: pulumi.Output<string | undefined>;
  declare readonly members: pulumi.Output<MemberInfo[]>;
  /** Hadoop's properties, by site file. The files are empty if there are tenants, since each tenant gets its own. */
  declare readonly hadoopConfig: pulumi.Output<Record<string, Record<string, string>>>;
  declare readonly externalHadoopConfig: pulumi.Output<Record<string, Record<string, string>> | undefined>;
  /** The names that a TLS certificate must have. */
  declare readonly certificateNames: pulumi.Output<string[]>;
  /** Each tenant's path, password and settings. It is secret. */
  declare readonly tenants: pulumi.Output<Record<string, TenantAccess>>;

  constructor(name: string, args: ZooKeeperEnsembleArgs = {}, opts: pulumi.ComponentResourceOptions = {}) {
    const { tenantPasswords: current, previousTenantPasswords, ...open } = args;
    const placeholders = new Placeholders();
    const { spec, resolved } = readArgs(name, open, placeholders);
    const ownPasswords = checkPasswords(name, spec, { tenantPasswords: current, previousTenantPasswords });
    const { namespace, clusterDomain, createNamespace, storage } = spec;
    const fixedFields: FixedFields = {
      name: spec.name,
      namespace,
      clusterDomain,
      createNamespace,
      reclaimPolicy: storage.reclaimPolicy,
    };
    const guard = guardFixedFields(name);
    const hooks =
      guard.length > 0 ? { ...opts.hooks, beforeUpdate: [...guard, ...(opts.hooks?.beforeUpdate ?? [])] } : opts.hooks;
    super(COMPONENT_TYPE, name, placeholders.fill(fixedFields), { ...opts, hooks });
    for (const warning of specWarnings(spec)) void pulumi.log.warn(warning, this);
    pulumi.output(placeholders.fillText(spec.image)).apply((image) => {
      const warning = imageWarning(image);
      if (warning) void pulumi.log.warn(warning, this);
    });
    const place = { subject: name, provider: this.getProvider("kubernetes:apps/v1:StatefulSet"), name: spec.name };
    claimPlace({ ...place, namespace: isDeferred(args.namespace) ? args.namespace : namespace });
    if (isDeferred(args.namespace))
      pulumi.output(placeholders.fillText(namespace)).apply((known) => claimPlace({ ...place, namespace: known }));

    const children = new Children(name, spec, placeholders, this, childAliases(name, opts));
    const generate = generator(children, foundPasswords(children));
    const passwords = tenantPasswords(spec, ownPasswords, generate);
    const logins = new Map(acceptedLogins(spec).map((version) => [version, generate(loginPart(version))]));
    const external = children.externalServices();
    const { converge, isPending } = update(
      children,
      [...children.classes(), ...children.account(), ...children.bucketAccount(), ...children.safeguards()],
      [...secrets(children, generate, logins, passwords), ...children.internalServices(), ...external],
      passwords,
    );
    extras(children, converge);

    // Every output waits for converge, so a failed update publishes nothing. Waiting on its URN keeps a value known in
    // preview. Waiting on an id makes it unknown there, which is right for what the cluster has yet to assign.
    const met = pulumi.all([converge.urn, resolved]).apply(([, value]) => value);
    const ports = pulumi.all(external.map(({ id, spec }) => id.apply(() => spec.ports[0]?.nodePort)));
    const report =
      spec.external.hosts.length > 0 || !hasExternal(spec)
        ? reportOf(undefined)
        : converge.id.apply(() => converge.metadata.apply(reportOf));
    const outside = pulumi
      .all([met, ports, pulumi.output(report)])
      .apply(([value, [nodePort, ...memberPorts], seen]) =>
        nodePort ? externalAddresses(value, { ...seen, nodePort, memberPorts: memberPorts.map(Number) }) : undefined,
      );

    const password = logins.get(spec.loginVersion);
    const fresh: Omit<ZooKeeperEnsemble, keyof pulumi.ComponentResource> = {
      namespace: met.namespace,
      priorityClassName: met.apply(priorityClassName),
      adminSecretName: met.apply(adminSecretName),
      login: password
        ? pulumi.secret(pulumi.all([met, password]).apply(([value, text]) => login(value, spec.loginVersion, text)))
        : pulumi.output(undefined),
      connectString: met.apply((value) => connectString(internalAddresses(value))),
      nodePort: pulumi.all([met, ports]).apply(([, [nodePort]]) => nodePort),
      externalConnectString: outside.apply((addresses) => addresses && connectString(addresses)),
      members: met.apply(members),
      hadoopConfig: met.apply((value) => sharedSiteFiles(value, internalAddresses(value))),
      externalHadoopConfig: pulumi
        .all([met, outside])
        .apply(([value, addresses]) => addresses && sharedSiteFiles(value, addresses)),
      certificateNames: met.apply(certificateNames),
      tenants: pulumi.secret(
        Object.fromEntries(
          tenants(spec).map((tenant) => [
            tenant.name,
            pulumi
              .all([met, outside, accepted(passwords[tenant.name])])
              .apply(([value, addresses, own]) => tenantAccess(value, tenant, addresses, own)),
          ]),
        ),
      ),
    };
    const outputs = published(this, fresh, isPending);
    Object.assign(this, outputs);
    this.registerOutputs(outputs);
  }
}
