// A certificate authority for tests, on the openssl command.
import { randomUUID } from "node:crypto";
import { mkdtempSync, readFileSync, rmSync, writeFileSync } from "node:fs";
import { isIP } from "node:net";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { apply, run } from "./shell";

/** All in PEM. The field names are those of node:tls, so a pair can be given to a client as it is. */
export interface KeyPair {
  key: string;
  cert: string;
  ca: string;
}

export interface IssueOptions {
  notBefore?: Date;
  notAfter?: Date;
  /** The extended key usages. A member needs both. */
  usages?: string;
}

const HOUR_MS = 3_600_000;
const NEW_KEY = "-newkey ec -pkeyopt ec_paramgen_curve:P-256 -nodes";
/** `openssl ca` is the one command that takes a lifetime to the second. */
const CA_CONFIG = `[ca]
default_ca = this
[this]
database = index
new_certs_dir = .
rand_serial = yes
default_md = sha256
policy = policy
[policy]
commonName = supplied
`;

/** Runs the commands in a scratch folder that holds `files`, and returns the key and certificate that they leave. */
async function openssl(files: Record<string, string>, ...commands: string[]) {
  const cwd = mkdtempSync(join(tmpdir(), "pki-"));
  try {
    for (const [name, content] of Object.entries(files)) writeFileSync(join(cwd, name), content);
    for (const command of commands) await run("openssl", command.split(" "), { cwd });
    return { key: readFileSync(join(cwd, "key"), "utf8"), cert: readFileSync(join(cwd, "cert"), "utf8") };
  } finally {
    rmSync(cwd, { recursive: true });
  }
}

const stamp = (date: Date) => date.toISOString().replace(/[-:T]|\.\d+/g, "");

export class Authority {
  private constructor(
    private readonly key: string,
    readonly cert: string,
  ) {}

  static async create() {
    const { key, cert } = await openssl({}, `req -x509 ${NEW_KEY} -subj /CN=ca-${randomUUID()} -keyout key -out cert`);
    return new Authority(key, cert);
  }

  /** `names` are host names, wildcards or IP addresses. */
  async issue(names: string[], options: IssueOptions = {}): Promise<KeyPair> {
    const {
      notBefore = new Date(Date.now() - HOUR_MS),
      notAfter = new Date(Date.now() + 20 * 24 * HOUR_MS),
      usages = "serverAuth,clientAuth",
    } = options;
    const alternatives = names.map((name) => `${isIP(name) ? "IP" : "DNS"}:${name}`).join(",");
    const extensions = `subjectAltName = ${alternatives}\nextendedKeyUsage = ${usages}\n`;
    const issued = await openssl(
      { config: CA_CONFIG, index: "", extensions, "ca.key": this.key, "ca.crt": this.cert },
      `req ${NEW_KEY} -subj /CN=test -keyout key -out request`,
      "ca -batch -notext -config config -keyfile ca.key -cert ca.crt -extfile extensions -in request -out cert " +
        `-startdate ${stamp(notBefore)} -enddate ${stamp(notAfter)}`,
    );
    return { ...issued, ca: this.cert };
  }
}

/** Creates or replaces the Secret. The namespace must exist. */
export function putTlsSecret(namespace: string, name: string, { key, cert, ca }: KeyPair) {
  return apply({
    apiVersion: "v1",
    kind: "Secret",
    type: "kubernetes.io/tls",
    metadata: { namespace, name },
    data: { "tls.key": btoa(key), "tls.crt": btoa(cert), "ca.crt": btoa(ca) },
  });
}
