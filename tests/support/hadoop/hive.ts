// A real HiveServer2 on the sandbox's loopback, with its metastore in memory.
import { join } from "node:path";
import type { Properties } from "../../../components";

export const SERVER = "org.apache.hive.service.server.HiveServer2";
const PORT = "10000";
export const ADDRESS = `localhost:${PORT}`;

/** What a platform sets itself. None of it says where ZooKeeper is. */
export const platformProperties = (folder: string): Properties => ({
  "fs.defaultFS": "file:///",
  "hive.metastore.warehouse.dir": join(folder, "warehouse"),
  "hive.exec.scratchdir": join(folder, "scratch"),
  "javax.jdo.option.ConnectionURL": "jdbc:derby:memory:metastore;create=true",
  "datanucleus.schema.autoCreateAll": "true",
  "hive.metastore.schema.verification": "false",
  "hive.server2.thrift.bind.host": "localhost",
  "hive.server2.thrift.port": PORT,
  "hive.server2.webui.port": "0",
  "hive.server2.enable.doAs": "false",
  "hive.server2.max.start.attempts": "1",
  "hive.support.concurrency": "true",
});
