import { toMillicores } from "../../common/values/quantity";
import { heapMiB, resources } from "../spec/derived";
import type { Spec } from "../spec/schema";
import { fits, KEYS } from "../spec/zookeeper-keys";

/** With no CPU limit, the JVM would size its thread pools for the whole node. A large heap needs threads to collect it. */
function processors(spec: Spec): number {
  const { requests, limits } = resources(spec);
  const cores = toMillicores(limits.cpu ?? requests.cpu) / 1000;
  return Math.ceil(limits.cpu ? cores : Math.max(cores, heapMiB(spec) / 2048));
}

/** Only numbers and booleans, so no value can become a flag of its own. */
function settingsAsFlags({ settings }: Spec): string[] {
  return Object.entries(settings).flatMap(([key, value]) => {
    const known = KEYS.get(key);
    return known?.isFlag && fits(known.kind, value) ? [`-D${key}=${value}`] : [];
  });
}

/** A java @argument file. */
export function jvmArgs(spec: Spec): string {
  const heap = heapMiB(spec);
  const cores = processors(spec);
  return [
    `-Xms${Math.floor(heap / 2)}m`,
    `-Xmx${heap}m`,
    `-XX:ActiveProcessorCount=${cores}`,
    // A pool of one worker only adds a switch of threads to each request.
    ...(cores === 1 ? ["-Dzookeeper.commitProcessor.numWorkerThreads=0"] : []),
    // On few cores the JVM picks a collector whose pauses, with a large heap, outlast syncLimit.
    heap >= 1024 ? "-XX:+UseG1GC" : "-XX:+UseSerialGC",
    // With a small heap's usual regions of 1 MiB, a znode of just over half that size takes a whole region.
    ...(heap >= 1024 && heap < 16384 ? ["-XX:G1HeapRegionSize=8m"] : []),
    // The optimizing compiler needs more memory and CPU than a small member has to spare.
    ...(heap < 512 ? ["-XX:TieredStopAtLevel=1"] : []),
    // Code that runs only at start is not worth compiling, nor the JVM's own list of CAs worth reading.
    "-XX:Tier3InvocationThreshold=2000",
    "-XX:Tier3MinInvocationThreshold=1000",
    "-XX:Tier3CompileThreshold=10000",
    "-Djavax.net.ssl.trustStore=NONE",
    "-XX:+ExitOnOutOfMemoryError",
    "-XX:-UsePerfData",
    "-Dlogback.configurationFile=/config/logback.xml",
    "-Djava.security.properties=/config/java.security",
    "-Dzookeeper.jmx.log4j.disable=true",
    // In FIPS mode ZooKeeper sends no password, so members could not log in to each other.
    "-Dzookeeper.fips-mode=false",
    ...settingsAsFlags(spec),
    "",
  ].join("\n");
}

/** For the members alone: an agent or a port would not suit a backup. The JVM refuses two collectors, so ours gives way. */
export function memberFlags({ jvmFlags }: Spec): string[] {
  const picksCollector = jvmFlags.some((flag) => /^-XX:\+Use(Serial|Parallel|G1|Z|Shenandoah)GC$/.test(flag));
  return [...(picksCollector ? ["-XX:-UseG1GC", "-XX:-UseSerialGC"] : []), ...jvmFlags];
}

/**
 * The cluster's DNS has a cache of its own, so answers are not kept. A failure is, for longer than it takes to fail at nine
 * names: an election looks every member up for each message, and would never end while DNS is down.
 */
export const JAVA_SECURITY = "networkaddress.cache.ttl=1\nnetworkaddress.cache.negative.ttl=20\n";

export function kerberosFiles({ kerberos }: Spec): Record<string, string> {
  if (!kerberos) return {};
  return {
    "krb5.conf": `${kerberos.krb5Conf}\n`,
    // A server only accepts tickets, so it can start while the KDC is down.
    "jaas.conf": `Server {
  com.sun.security.auth.module.Krb5LoginModule required
  useKeyTab=true storeKey=true isInitiator=false keyTab="/kerberos/keytab" principal="${kerberos.principal}";
};
`,
  };
}
