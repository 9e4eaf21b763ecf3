// Builds rclone's settings. They are all environment variables, so no argument holds a credential.
import { X509Certificate } from "node:crypto";
import { CA_KEY, type Remote } from "../../common/contract/backups";

type Env = NodeJS.ProcessEnv;

const EVERY_STORE = {
  CONFIG: "/dev/null",
  USE_JSON_LOG: "true",
  // A store that is down must cause an error within seconds.
  CONTIMEOUT: "10s",
  TIMEOUT: "30s",
  RETRIES: "2",
  LOW_LEVEL_RETRIES: "2",
  USE_SERVER_MODTIME: "true",
  // With server-side encryption an ETag is not an MD5 sum. The store still checks each upload, and the catalog each
  // download.
  IGNORE_CHECKSUM: "true",
  // Parallel streams would need more memory than the container has.
  MULTI_THREAD_STREAMS: "0",
};

/**
 * The options that hold a credential. If one is set, the pod's identity is turned off, because rclone would prefer it
 * to most of them.
 */
const OWN_CREDENTIAL = new RegExp(
  "^RCLONE_(GCS_(ACCESS_)?TOKEN|AZUREBLOB_(KEY|SAS_URL|CONNECTION_STRING|CLIENT_SECRET|CLIENT_CERTIFICATE_PATH|PASSWORD|" +
    "SERVICE_PRINCIPAL_FILE|USE_MSI|MSI_CLIENT_ID))$",
);
const ONE_WORD = /^(AWS_(ACCESS_KEY_ID|SECRET_ACCESS_KEY|SESSION_TOKEN)|AZURE_STORAGE_KEY)$/;

function backend({ url, endpoint, region }: Remote, given: Env): [name: string, options: Env] {
  if (url.startsWith("gs:")) return ["gcs", { NO_CHECK_BUCKET: "true", BUCKET_POLICY_ONLY: "true" }];
  if (url.startsWith("azblob:")) {
    const ACCOUNT = given.AZURE_STORAGE_ACCOUNT ?? endpoint?.split(/\/\/|\./)[1];
    const { AZURE_STORAGE_KEY: KEY, AZURE_STORAGE_CONNECTION_STRING: CONNECTION_STRING } = given;
    return ["azureblob", { ACCOUNT, KEY, CONNECTION_STRING, NO_CHECK_CONTAINER: "true" }];
  }
  // An archive is uploaded in one piece. The parts of an interrupted multipart upload would stay in the bucket,
  // invisible and billed.
  return ["s3", { PROVIDER: endpoint ? "Other" : "AWS", REGION: region, NO_CHECK_BUCKET: "true", UPLOAD_CUTOFF: "5G" }];
}

const inSecret = (key: string, { secretName }: Remote): string => `${key} in the Secret ${secretName}`;

/**
 * Trims the values. `echo KEY | base64` and `--from-file` leave a line break after a value, and no credential ends in
 * one.
 */
function trimmed(remote: Remote, given: Env): Env {
  const env = Object.fromEntries(Object.entries(given).map(([key, value]) => [key, value?.trim()]));
  const broken = Object.keys(env).find((key) => ONE_WORD.test(key) && /\s/.test(env[key] ?? ""));
  if (!broken) return env;
  throw new Error(
    `${inSecret(broken, remote)} has a line break or a space inside. Store the value alone, on one line.`,
  );
}

function authorityIn(remote: Remote, env: Env): string | undefined {
  const pem = env[CA_KEY];
  if (!pem) return undefined;
  try {
    new X509Certificate(pem);
    return pem;
  } catch {
    const advice = "Store the text that begins with -----BEGIN CERTIFICATE-----.";
    throw new Error(`${inSecret(CA_KEY, remote)} is not a certificate. ${advice}`);
  }
}

export interface Settings {
  readonly root: string;
  readonly env: Env;
  /** A CA to trust beside the public ones, and the file in which rclone will look for it. */
  readonly authority?: { readonly pem: string; readonly file: string };
}

/** `podEnv` is the pod's environment. It includes the Secret's variables, which override our settings. */
export function rcloneSettings(remote: Remote, tools: string, podEnv: Env): Settings {
  const given = trimmed(remote, podEnv);
  const [name, options] = backend(remote, given);
  const prefixed = (prefix: string, values: Env): Env =>
    Object.fromEntries(Object.entries(values).map(([key, value]) => [`RCLONE_${prefix}${key}`, value]));
  const ofBackend = (values: Env): Env => prefixed(`${name.toUpperCase()}_`, values);
  const [pem, authorities] = [authorityIn(remote, given), `${tools}/authorities`];
  const env: Env = {
    ...prefixed("", EVERY_STORE),
    ...ofBackend({ ENDPOINT: remote.endpoint, ...options }),
    SSL_CERT_FILE: `${tools}/ca-certificates.crt`,
    ...given,
    ...(pem && { SSL_CERT_DIR: authorities }),
    HOME: tools,
  };
  const hasCredential = Object.entries(env).some(
    ([key, value]) => value && OWN_CREDENTIAL.test(key) && key.startsWith(`RCLONE_${name.toUpperCase()}_`),
  );
  return {
    root: `:${name}:${remote.url.replace(/^\w+:\/\//, "")}/`,
    env: { ...ofBackend({ ENV_AUTH: `${!hasCredential}` }), ...env },
    authority: pem ? { pem, file: `${authorities}/${CA_KEY}` } : undefined,
  };
}
