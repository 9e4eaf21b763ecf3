// What preview keeps of a pod template. It is the template that is really applied, after the user's transforms.
import type { PodTemplateSpec } from "kubernetes-types/core/v1";
import { partsOf, type TemplateParts } from "../../common/changes/pod-template";
import {
  type ClientProtocol,
  loginVersions,
  maxBufferOf,
  principalOf,
  protocolOf,
  requiredPrincipal,
  requiresPassword,
  serverOf,
  settingsOf,
} from "../../common/contract/member";

export interface Summary {
  readonly parts: TemplateParts;
  /** The minor version of ZooKeeper, such as 9 for 3.9, if the image's tag shows it. */
  readonly minorVersion?: number;
  /** The largest request that a client may send, and how much more the servers accept from each other. */
  readonly maxBuffer: number;
  readonly extraBuffer: number;
  readonly protocol?: ClientProtocol;
  readonly needsCertificate: boolean;
  /** The members' Kerberos principal. Absent without Kerberos. */
  readonly kerberos?: string;
  readonly needsKerberos: boolean;
  /** These two are absent if the members have no login. */
  readonly needsPassword?: boolean;
  readonly loginVersions?: readonly number[];
  readonly localSessions: boolean;
}

export function summarize(template: PodTemplateSpec): Summary {
  const settings = settingsOf(template);
  const minor = /:3\.(\d+)[^/:]*(@.*)?$/.exec(serverOf(template)?.image ?? "")?.[1];
  const maxBuffer = maxBufferOf(template);
  return {
    parts: partsOf(template),
    minorVersion: minor ? Number(minor) : undefined,
    maxBuffer,
    extraBuffer: Number(settings.get("jute.maxbuffer.extrasize") ?? maxBuffer),
    protocol: protocolOf(template),
    needsCertificate: settings.get("ssl.clientAuth") === "need",
    kerberos: principalOf(template),
    needsKerberos: requiredPrincipal(template) !== undefined,
    needsPassword: requiresPassword(template),
    loginVersions: loginVersions(template),
    localSessions: settings.get("localSessionsEnabled") === "true",
  };
}

/** What an update does to the StatefulSet. There is none if the update leaves it as it is. */
export type TemplateUpdate =
  | { readonly isCreated: true; readonly to: Summary }
  | {
      readonly isCreated?: false;
      readonly from: Summary;
      readonly to: Summary;
      /** `from` as the cluster stores it, with the API server's defaults. */
      readonly stored: Summary;
    };
