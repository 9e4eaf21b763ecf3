// registry.ts ADDRESS PORT IMAGE_LIST BLOB_FOLDER
// Serves the nodes' own images again. Under the prefix fails-N/, it is unavailable for each node's first N pulls.
import { createReadStream, existsSync, readFileSync, statSync } from "node:fs";
import { createServer } from "node:http";
import { join } from "node:path";

const [address, port, imageList = "", blobFolder = ""] = process.argv.slice(2);
const REQUEST = /^\/v2\/(?:fails-(\d+)\/)?([a-z]+)\/(?:manifests|blobs)\/(?:(sha256:[0-9a-f]{64})|([\w.-]+))(\?|$)/;
const pulls = new Map<string, number>();

/** The columns of `ctr images list` are the name, the media type and the digest. */
function manifestOf(repository: string, reference: string): { type?: string; digest?: string } {
  const rows = readFileSync(imageList, "utf8").split("\n");
  const [, type, digest] =
    rows
      .map((row) => row.split(/\s+/))
      .find(([name, , digest]) => name === `docker.io/library/${repository}:${reference}` || digest === reference) ??
    [];
  return { type, digest };
}

createServer(({ url = "", method, socket }, response) => {
  const [, failures = "0", repository = "", asked, tag] = REQUEST.exec(url) ?? [];
  if (tag) {
    const key = `${socket.remoteAddress} ${url}`;
    const count = (pulls.get(key) ?? 0) + 1;
    pulls.set(key, count);
    // containerd would retry a 429 at once, unseen by Kubernetes.
    if (count <= Number(failures)) return void response.writeHead(503).end();
  }
  const { type = "application/octet-stream", digest = asked } = manifestOf(repository, asked ?? tag ?? "none");
  const file = digest && join(blobFolder, ...digest.split(":"));
  if (!file || !existsSync(file)) return void response.writeHead(404).end();
  response.writeHead(200, {
    "content-type": type,
    "content-length": statSync(file).size,
    "docker-content-digest": digest,
  });
  if (method === "HEAD") response.end();
  else createReadStream(file).pipe(response);
}).listen(Number(port), address);
