// What the pods that run ZooKeeper share: members, backups and restores.
import { PEER_LOGIN_VOLUME } from "../../common/contract/logins";
import { fileKey, peerSecretName, recordName } from "../../common/contract/names";
import type { Files } from "../member-files/files";
import { tlsSecretName } from "../spec/derived";
import type { Spec } from "../spec/schema";
import { type Mount, secretMount, type Strings } from "./common";

/**
 * The files are annotations of the pod template. So a revision is complete in itself, and preview shows a changed line.
 */
export function fileAnnotations(files: Files): Strings {
  return Object.fromEntries(Object.entries(files).map(([name, text]) => [fileKey(name), text]));
}

export function configMount(files: Files): Mount {
  const items = Object.keys(files).map((path) => ({
    path,
    fieldRef: { apiVersion: "v1", fieldPath: `metadata.annotations['${fileKey(path)}']` },
  }));
  return { path: "/config", volume: { name: "config", downwardAPI: { items } } };
}

export function serverMounts(spec: Spec, files: Files): Mount[] {
  const tls = tlsSecretName(spec);
  return [
    configMount(files),
    // The record is optional, since a member that has data can start without it.
    { path: "/record", volume: { name: "record", configMap: { name: recordName(spec), optional: true } } },
    // /tmp is in memory, since it holds private keys.
    { path: "/tmp", volume: { name: "tmp", emptyDir: { medium: "Memory" } } },
    secretMount(PEER_LOGIN_VOLUME, peerSecretName(spec)),
    ...(tls ? [secretMount("tls", tls)] : []),
  ];
}
