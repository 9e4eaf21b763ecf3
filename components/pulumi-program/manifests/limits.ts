// Refuses a config whose files are too large for Kubernetes to store.
import type { Problem } from "../../common/values/problems";
import type { Spec } from "../spec/schema";
import { helperPods } from "./helper-pods";
import { program } from "./programs";
import { memberTemplate } from "./stateful-set";
import { stewardFiles, tenantsFile } from "./steward-job";

const KiB = 1024;
/** Kubernetes allows 256 KiB of annotations. The rest is left for what the steward and admission add. */
const ANNOTATIONS_KIB = 254;
const CONFIG_MAP_KIB = 1024;
/** The longest variable or argument that Linux passes to a program. */
const POD_SPEC_KIB = 128;

const kibibytes = (files: Record<string, string> = {}): number =>
  Math.ceil(Buffer.byteLength(Object.entries(files).flat().join("")) / KiB);

function tooLarge(values: Record<string, unknown>, what: string, size: number, most: number): Problem[] {
  if (size <= most) return [];
  const sizes = Object.entries(values).map(([key, value]) => ({ key, own: kibibytes({ "": JSON.stringify(value) }) }));
  const { key, own } = sizes.reduce((largest, other) => (other.own > largest.own ? other : largest));
  return [{ key, message: `${own} KiB of it make ${what} ${size} KiB, and Kubernetes stores ${most}. Shorten it.` }];
}

export function sizeProblems(spec: Spec): Problem[] {
  const { settings, annotations, podAnnotations, kerberos, tenants, placement, env, jvmFlags, podSpec } = spec;
  const pods = [memberTemplate(spec), ...Object.values(helperPods(spec))];
  const files = Math.max(...pods.map((pod) => kibibytes(pod?.metadata?.annotations)));
  const stewards = kibibytes(stewardFiles(spec, program("steward")).data);
  const inFiles = { settings, annotations, podAnnotations, "kerberos.krb5Conf": kerberos?.krb5Conf };
  return [
    ...tooLarge(inFiles, "a member's files and annotations", files, ANNOTATIONS_KIB),
    ...tooLarge({ settings, placement, annotations, podSpec }, "the steward's ConfigMap", stewards, CONFIG_MAP_KIB),
    ...tooLarge({ tenants }, "the steward's ConfigMap", kibibytes(tenantsFile(spec).data), CONFIG_MAP_KIB),
    ...tooLarge(
      { env, jvmFlags, podSpec },
      "a member's pod spec",
      kibibytes({ "": JSON.stringify(pods[0]?.spec) }),
      POD_SPEC_KIB,
    ),
  ].slice(0, 1);
}
