// Parses the output of member.sh.
import type { Pod } from "kubernetes-types/core/v1";
import { protocolOf } from "../../components/common/contract/member";
import { expiryOf } from "../../components/common/diagnosis/certificate";
import { unlessRefused } from "../../components/common/findings/clients";
import { vitalsOfPod } from "../../components/common/findings/pods";
import type { MemberVitals, Vitals } from "../../components/common/findings/vitals";

export const fieldIn = (answer: string | undefined, key: string): string | undefined =>
  new RegExp(`^${key}: +(.*)$`, "m").exec(answer ?? "")?.[1];

/**
 * The answer without its sections. They hold paths that clients have chosen, which other parsers could mistake for
 * fields.
 */
export const withoutSections = (answer: string | undefined): string | undefined => answer?.split(/^== /m)[0];

const sectionIn = (answer: string | undefined, name: string): string | undefined =>
  answer?.split(`\n== ${name}\n`)[1]?.split(/^== /m)[0];

export function diskIn(answer: string | undefined): MemberVitals["disk"] {
  const [usedBytes, sizeBytes] = fieldIn(answer, "Disk")?.split(/ +/).map(Number) ?? [];
  return usedBytes !== undefined && sizeBytes ? { usedBytes, sizeBytes } : undefined;
}

/**
 * Whether a leader has committed nothing between the script's two `srvr` questions. In between, the script has asked
 * for a session and waited up to 5 s.
 */
function commitsNothing(answer: string | undefined): boolean {
  const field = (key: string): string | undefined => fieldIn(answer, key);
  const isWaiting = !field("Data") || Number(field("Later Outstanding")) > 0;
  return field("Later Mode") === "leader" && field("Later Zxid") === field("Zxid") && isWaiting;
}

export function vitalsIn(pod: Pod, answer: string | undefined): MemberVitals {
  return {
    ...vitalsOfPod(pod),
    mntr: sectionIn(answer, "mntr"),
    cons: sectionIn(answer, "cons"),
    wchc: unlessRefused(sectionIn(answer, "wchc")),
    disk: diskIn(answer),
    commitsNothing: commitsNothing(answer),
  };
}

export function certificateIn(pod: Pod, answer: string | undefined): Vitals["certificate"] {
  const [cert, ca = ""] = [sectionIn(answer, "tls.crt"), sectionIn(answer, "ca.crt")];
  const secretName = pod.spec?.volumes?.find(({ name }) => name === "tls")?.secret?.secretName;
  return cert && secretName && protocolOf(pod) !== "plaintext"
    ? { secretName, expires: expiryOf({ cert, ca }) }
    : undefined;
}
