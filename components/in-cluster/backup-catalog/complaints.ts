// Turns rclone's log into errors that name the cause and show no credential.
import { CA_KEY, type Remote } from "../../common/contract/backups";

export interface Complaint {
  readonly msg: string;
  /** The file that the message is about, relative to the path that rclone was given. */
  readonly object?: string;
}

/** rclone logs JSON, except when it cannot start. */
export function complaintsIn(log: string): Complaint[] {
  const parsed = (line: string): Complaint => {
    try {
      const { msg = line, object } = JSON.parse(line) as Partial<Complaint>;
      return { msg: msg.trim(), object };
    } catch {
      return { msg: line };
    }
  };
  return log.split("\n").filter(Boolean).map(parsed);
}

/**
 * Removes credentials from a message. A store may quote a key in its answer, and rclone quotes the URL that it dialled.
 */
export function withoutSecrets(message: string, env: NodeJS.ProcessEnv): string {
  return Object.entries(env)
    .filter(([name]) => /KEY|SECRET|TOKEN|PASSWORD|CREDENTIAL|SAS_URL|CONNECTION_STRING/.test(name))
    .reduce((rest, [, value]) => (value?.trim() ? rest.replaceAll(value.trim(), "***") : rest), message)
    .replace(/(https?:\/\/)(?:[^\s/"]*@)?([^\s?"]*)[^\s"]*/g, "$1$2");
}

/**
 * The endpoint without the bucket's name, if it has that name. A store's console shows such an address, and rclone
 * would add the name a second time.
 */
function endpointWithoutBucket({ url, endpoint }: Remote): string | undefined {
  if (!endpoint) return undefined;
  const [bucket = "", { protocol, host, pathname }] = [url.split("/")[2], new URL(endpoint)];
  const folders = pathname.split("/");
  if (folders.includes(bucket)) return `${protocol}//${host}${folders.slice(0, folders.lastIndexOf(bucket)).join("/")}`;
  // In Azure's address the first label is the account.
  const isInHost = url.startsWith("s3:") && host.startsWith(`${bucket}.`);
  return isInHost ? `${protocol}//${host.slice(bucket.length + 1)}` : undefined;
}

export function withAdvice(cause: string, remote: Remote): string {
  if (/GLACIER|InvalidObjectState|BlobArchived/.test(cause))
    return `${cause}. A lifecycle rule has archived it. Bring it back from the archive first, or use another backup.`;
  if (/signed by unknown authority/.test(cause))
    return `${cause}. Put the certificate of the store's CA under the key ${CA_KEY} in the Secret of backup.remote.secretName.`;
  const shorter = endpointWithoutBucket(remote);
  if (!shorter) return cause;
  return `${cause}. backup.remote.endpoint holds the bucket's name, which belongs only in backup.remote.url. Try the endpoint ${shorter}.`;
}
