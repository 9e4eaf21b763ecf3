import type { Spec } from "../spec/schema";

const replace = (text: string, [pattern, by]: readonly [string, string]): string =>
  `%replace(${text}){'${pattern}', '${by}'}`;

/** This hides password hashes, which the audit log would show in a new ACL. */
const HASHES = ["(digest:[^:]*:)[^:]+", "$1x"] as const;
const JSON_ESCAPES = [
  [String.raw`[\x22\x5c]`, String.raw`\\$0`],
  [String.raw`\x0a\z`, ""],
  [String.raw`\x0a`, String.raw`\\n`],
  [String.raw`\x09`, String.raw`\\t`],
  [String.raw`[\x00-\x1f]`, "?"],
] as const;

/**
 * JSON is written with a pattern. Logback's own JSON encoder is missing from older images, and its stack traces are too
 * long for a termination message.
 */
function pattern({ logFormat, audit }: Spec): string {
  const message = audit ? replace("%msg", HASHES) : "%msg";
  if (logFormat === "text") return `%d{ISO8601} %-5level %logger{0}: ${message}%n`;
  const escaped = JSON_ESCAPES.reduce(replace, `${message}%n%ex`);
  return `{"time":"%d{yyyy-MM-dd'T'HH:mm:ss.SSSXXX}","level":"%level","logger":"%logger{0}","message":"${escaped}"}%n%nopex`;
}

export function logback(spec: Spec): string {
  const quiet = spec.logLevel === "error" ? "error" : "warn";
  const audit = spec.audit ? '\n  <logger name="org.apache.zookeeper.audit.Slf4jAuditLogger" level="info"/>' : "";
  // The two connection loggers would log every probe. DataTree would log a line for each ephemeral znode when it
  // replays a session's end.
  return `<configuration>
  <appender name="out" class="ch.qos.logback.core.ConsoleAppender">
    <encoder><pattern>${pattern(spec)}</pattern></encoder>
  </appender>
  <logger name="org.apache.zookeeper.server.NIOServerCnxn" level="${quiet}"/>
  <logger name="org.apache.zookeeper.server.NettyServerCnxn" level="${quiet}"/>
  <logger name="org.apache.zookeeper.server.DataTree" level="error"/>${audit}
  <root level="${spec.logLevel}"><appender-ref ref="out"/></root>
</configuration>
`;
}
