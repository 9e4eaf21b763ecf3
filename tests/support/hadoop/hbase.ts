// Real HBase daemons on the sandbox's loopback: two masters and a region server, on the local file system.
import { join } from "node:path";
import type { Properties } from "../../../components";
import { type Id, IDS, type Installation } from "./daemons";

export const MASTER = "org.apache.hadoop.hbase.master.HMaster";
const REGION_SERVER = "org.apache.hadoop.hbase.regionserver.HRegionServer";

/** What a platform sets itself. None of it says where ZooKeeper is. */
export const platformProperties = (folder: string): Properties => ({
  "hbase.cluster.distributed": "true",
  "hbase.rootdir": `file://${folder}/hbase-root`,
  "hbase.tmp.dir": join(folder, "hbase-tmp${id}"),
  "hbase.master.port": "1600${id}",
  "hbase.master.info.port": "-1",
  "hbase.regionserver.info.port": "-1",
  "hbase.master.hostname": "localhost",
  "hbase.unsafe.regionserver.hostname": "localhost",
  "hbase.master.ipc.address": "127.0.0.1",
  "hbase.regionserver.ipc.address": "127.0.0.1",
  // A takeover waits for this. HBase's default is 90 s.
  "zookeeper.session.timeout": "30000",
  // Without checksums, a flush reaches the file, so a killed master's log is whole.
  "fs.file.impl": "org.apache.hadoop.fs.RawLocalFileSystem",
  "hbase.unsafe.stream.capability.enforce": "false",
  "hbase.wal.provider": "filesystem",
  "hbase.master.wait.on.regionservers.maxtostart": "1",
});

export function start(hbase: Installation) {
  for (const id of IDS) hbase.start(MASTER, id, "start");
  hbase.start(REGION_SERVER, 1, "start");
}

/** A new client makes a table with one row. It answers with the masters that it found, and the rows of all tables. */
export async function addTable(hbase: Installation, name: string) {
  type Answer = { active: number; backups: number[]; rows: string[] };
  const { active, backups, rows } = await hbase.answer<Answer>("UseHBase", name);
  const idOf = (port: number) => (port % 10) as Id;
  return { active: idOf(active), backups: backups.map(idOf), rows };
}
