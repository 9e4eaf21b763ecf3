// The keys that a ZooKeeper 3.9 server reads, according to its source. Keys that `settings` refuses are left out.

/** The unit of a whole number, or else the value's type. */
export type Kind = keyof typeof IN_ZOO_CFG;

export interface Key {
  readonly kind: Kind;
  /** Whether the server reads the key only as a JVM flag, and ignores it in zoo.cfg. */
  readonly isFlag: boolean;
}

const sslKeys = (names: string): string => names.replace(/\S+/g, "ssl.$& ssl.quorum.$&");

const IN_ZOO_CFG = {
  milliseconds: `tickTime minSessionTimeout maxSessionTimeout cnxTimeout quorumCnxnTimeoutMs fsync.warningthresholdms
    fastleader.minNotificationInterval fastleader.maxNotificationInterval leader.maxTimeToWaitForEpoch
    leaderConnectDelayDuringRetryMs observer.reconnectDelayMs observer.election.DelayMs flushDelay maxWriteQueuePollTime
    commitProcessor.shutdownTimeout nio.sessionlessCnxnTimeout nio.shutdownTimeout connection_throttle_fill_time
    connection_throttle_freeze_time request_throttle_stall_time request_throttler.shutdownTimeout throttled_op_wait_time
    jvm.pause.sleep.time.ms jvm.pause.info-threshold.ms jvm.pause.warn-threshold.ms kerberos.minReLoginTimeMs
    metricsProvider.workerShutdownTimeoutMs ${sslKeys("handshakeDetectionTimeoutMillis")}`,
  seconds: "watcherCleanIntervalInSeconds pathStats.slotDuration",
  minutes: "pathStats.delay pathStats.initialDelay",
  hours: "autopurge.purgeInterval",
  ticks: "initLimit syncLimit connectToLearnerMasterLimit",
  bytes: `jute.maxbuffer.extrasize largeRequestMaxBytes largeRequestThreshold intBufferStartingSizeBytes
    nio.directBufferBytes observerMaster.sizeLimit`,
  KiB: "preAllocSize snapSizeLimitInKb txnLogSizeLimitInKb",
  count: `maxCnxns maxClientCnxns clientPortListenBacklog observerMasterPort globalOutstandingLimit snapCount
    commitLogCount autopurge.snapRetainCount maxBatchSize maxResponseCacheSize maxGetChildrenResponseCacheSize
    bitHashCacheSize watcherCleanThreadsNum watcherCleanThreshold maxInProcessingDeadWatchers quorum.cnxn.threads.size
    commitProcessor.numWorkerThreads commitProcessor.maxReadBatchSize commitProcessor.maxCommitBatchSize
    nio.numSelectorThreads nio.numWorkerThreads netty.server.outstandingHandshake.limit leader.ackLoggingFrequency
    leader.maxConcurrentSnapSyncs leader.maxConcurrentDiffSyncs connection_throttle_tokens connection_throttle_fill_count
    connection_throttle_global_session_weight connection_throttle_local_session_weight
    connection_throttle_renew_session_weight request_throttle_max_requests messageTracker.BufferSize pathStats.maxDepth
    pathStats.slotCapacity pathStats.topPathMax metricsProvider.numWorkerThreads metricsProvider.maxQueueSize`,
  fraction: `snapshotSizeFactor pathStats.sampleRate connection_throttle_drop_increase connection_throttle_drop_decrease
    connection_throttle_decrease_ratio`,
  boolean: `localSessionsEnabled localSessionsUpgradingEnabled syncEnabled observer.syncEnabled extendedTypesEnabled
    emulate353TTLNodes enforceQuota enableEagerACLCheck digest.enabled audit.enable tcpKeepAlive clientTcpKeepAlive
    closeSessionTxn.enabled serializeLastProcessedZxid.enabled forceSnapshotSync learner.asyncSending
    learner.closeSocketAsync leader.closeSocketAsync follower.skipLearnerRequestToNextProcessor
    forward_learner_requests_to_commit_processor_disabled connection_throttle_weight_enabled request_throttle_drop_stale
    request_stale_connection_check request_stale_latency_check netty.advancedFlowControl.enabled
    netty.server.earlyDropSecureConnectionHandshakes messageTracker.Enabled pathStats.enabled jvm.pause.monitor
    jmx.log4j.disable allowSaslFailedClients IPAuthenticationProvider.usexforwardedfor
    kerberos.removeHostFromPrincipal kerberos.removeRealmFromPrincipal kerberos.canonicalizeHostNames
    metricsProvider.exportJvmInfo ${sslKeys("hostnameVerification clientHostnameVerification allowReverseDnsLookup crl ocsp")}`,
  text: `4lw.commands.whitelist snapshot.compression.method watchManagerName audit.impl.class ensembleAuthName kinit
    security.auth_to_local letAnySaslUserDoX X509AuthenticationProvider.superUser
    SASLAuthenticationProvider.superPassword metricsProvider.httpHost ssl.authProvider
    ${sslKeys("protocol enabledProtocols ciphersuites context.supplier.class sslProvider")}`,
};

const AS_JVM_FLAGS: Partial<Record<Kind, string>> = {
  milliseconds: "znode.container.checkIntervalMs znode.container.maxNeverUsedIntervalMs",
  bytes: "jute.maxbuffer",
  count: "znode.container.maxPerMinute",
  boolean: "leader.nodelay follower.nodelay",
};

const rows = (groups: Partial<Record<Kind, string>>, isFlag: boolean): [string, Key][] =>
  Object.entries(groups).flatMap(([kind, names]) =>
    names.split(/\s+/).map((name): [string, Key] => [name, { kind: kind as Kind, isFlag }]),
  );

export const KEYS: ReadonlyMap<string, Key> = new Map([...rows(IN_ZOO_CFG, false), ...rows(AS_JVM_FLAGS, true)]);

/** The user chooses how these keys end. */
export const OPEN_ENDED = /^authProvider\./;

/** ZooKeeper's manual lists these settings under a name that the server does not read. */
export const MISNAMED: ReadonlyMap<string, string> = new Map(
  Object.entries({
    connectionMaxTokens: "connection_throttle_tokens",
    connectionTokenFillTime: "connection_throttle_fill_time",
    connectionTokenFillCount: "connection_throttle_fill_count",
    connectionFreezeTime: "connection_throttle_freeze_time",
    connectionDropIncrease: "connection_throttle_drop_increase",
    connectionDropDecrease: "connection_throttle_drop_decrease",
    connectionDecreaseRatio: "connection_throttle_decrease_ratio",
    requestThrottleLimit: "request_throttle_max_requests",
    requestThrottleStallTime: "request_throttle_stall_time",
    requestThrottleDropStale: "request_throttle_drop_stale",
    requestStaleLatencyCheck: "request_stale_latency_check",
    requestStaleConnectionCheck: "request_stale_connection_check",
    throttledOpWaitTime: "throttled_op_wait_time",
    advancedFlowControlEnabled: "netty.advancedFlowControl.enabled",
    "outstandingHandshake.limit": "netty.server.outstandingHandshake.limit",
    maxConcurrentSnapSyncs: "leader.maxConcurrentSnapSyncs",
    maxConcurrentDiffSyncs: "leader.maxConcurrentDiffSyncs",
    maxTimeToWaitForEpoch: "leader.maxTimeToWaitForEpoch",
  }),
);

export function fits(kind: Kind, value: string): boolean {
  if (kind === "boolean") return /^(true|false)$/.test(value);
  return kind === "text" || (kind === "fraction" ? /^-?\d*\.?\d+$/ : /^-?\d+$/).test(value);
}
