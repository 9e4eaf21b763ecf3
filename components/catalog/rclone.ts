// How rclone is told where to go. All of it travels in variables, so no argument holds a credential. Pure.
import type { Remote } from "../contract/backups";

type Env = NodeJS.ProcessEnv;

const EVERY_STORE = {
  CONFIG: "/dev/null",
  // A store that is down must say so in seconds.
  CONTIMEOUT: "10s",
  TIMEOUT: "30s",
  RETRIES: "2",
  LOW_LEVEL_RETRIES: "2",
  USE_SERVER_MODTIME: "true",
  // Under a bucket's own encryption an ETag is no MD5. The store checks an upload, and the catalog a download.
  IGNORE_CHECKSUM: "true",
  // Its parallel streams would need more than a job's memory.
  MULTI_THREAD_STREAMS: "0",
};

function backend({ url, endpoint, region }: Remote, given: Env): [name: string, options: Env] {
  const shared = { ENDPOINT: endpoint, ENV_AUTH: "true" };
  if (url.startsWith("gs:")) return ["gcs", { ...shared, NO_CHECK_BUCKET: "true", BUCKET_POLICY_ONLY: "true" }];
  if (url.startsWith("azblob:")) {
    const [ACCOUNT, KEY] = [given.AZURE_STORAGE_ACCOUNT ?? endpoint?.split(/\/\/|\./)[1], given.AZURE_STORAGE_KEY];
    // Here alone, rclone would prefer the pod's identity to a key.
    return ["azureblob", { ...shared, ACCOUNT, KEY, ENV_AUTH: `${!KEY}`, NO_CHECK_CONTAINER: "true" }];
  }
  // In one piece, since the parts of an upload that is cut off would stay, unseen and billed.
  const s3 = { PROVIDER: endpoint ? "Other" : "AWS", REGION: region, NO_CHECK_BUCKET: "true", UPLOAD_CUTOFF: "5G" };
  return ["s3", { ...shared, ...s3 }];
}

/** `given` is the pod's environment, with the Secret's variables, which have the last word. */
export function rcloneSettings(remote: Remote, tools: string, given: Env): { root: string; env: Env } {
  const [name, options] = backend(remote, given);
  const prefixed = (prefix: string, values: Env): Env =>
    Object.fromEntries(Object.entries(values).map(([key, value]) => [`RCLONE_${prefix}${key}`, value]));
  return {
    root: `:${name}:${remote.url.replace(/^\w+:\/\//, "")}/`,
    env: {
      ...prefixed("", EVERY_STORE),
      ...prefixed(`${name.toUpperCase()}_`, options),
      SSL_CERT_FILE: `${tools}/ca-certificates.crt`,
      ...given,
      HOME: tools,
    },
  };
}

/** A store may quote a key in its answer, and rclone quotes the address that it dialled. */
export function withoutSecrets(message: string, env: Env): string {
  return Object.entries(env)
    .filter(([name]) => /KEY|SECRET|TOKEN|PASSWORD|CREDENTIAL|SAS_URL|CONNECTION_STRING/.test(name))
    .reduce((rest, [, value]) => (value?.trim() ? rest.replaceAll(value.trim(), "***") : rest), message)
    .replace(/(https?:\/\/)(?:[^\s/"]*@)?([^\s?"]*)[^\s"]*/g, "$1$2");
}
