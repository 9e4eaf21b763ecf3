// What preview keeps of a pod template, as it is really applied: after any transform of the user's.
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
  /** The x of 3.x, if the image's tag says it. */
  readonly minorVersion?: number;
  /** The largest request of a client's, and what the servers allow each other on top. */
  readonly maxBuffer: number;
  readonly extraBuffer: number;
  readonly protocol?: ClientProtocol;
  readonly needsCertificate: boolean;
  /** Differs whenever the service principal does. Absent without Kerberos. */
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

/** What an update does to the StatefulSet. Absent if it leaves that as it is. */
export type TemplateUpdate =
  | { readonly isCreated: true; readonly to: Summary }
  | {
      readonly isCreated?: false;
      readonly from: Summary;
      readonly to: Summary;
      /** `from` as the cluster stores it, with the API server's defaults. */
      readonly stored: Summary;
    };
