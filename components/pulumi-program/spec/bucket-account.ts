// A cloud gives its identity to every pod of a service account. So the pods that may delete backups have an account of
// their own.
import { type Problem, when } from "../../common/values/problems";
import { accountName } from "./derived";
import type { Spec } from "./schema";

const KEY = "backup.remote.serviceAccount";
const IDENTITY_ANNOTATIONS = [
  "eks.amazonaws.com/role-arn",
  "iam.gke.io/gcp-service-account",
  "azure.workload.identity/client-id",
];

const createdName = ({ name }: Spec): string => `${name}-bucket-access`;

/** The account of the pods that reach the bucket. Absent if there is no bucket. */
export function bucketAccountName(spec: Spec): string | undefined {
  const remote = spec.backup?.remote;
  return remote && (remote.serviceAccount?.existing ?? createdName(spec));
}

export function bucketAccountProblems(spec: Spec): (Problem | false)[] {
  const [remote, members] = [spec.backup?.remote, spec.serviceAccount];
  if (!remote) return [];
  const { existing, annotations = {} } = remote.serviceAccount ?? {};
  const membersAccount = accountName(spec) ?? "default";
  const howToMove = members?.create
    ? `Let the cloud trust the account ${createdName(spec)} in place of ${membersAccount}, and move the identity's annotation to ${KEY}.annotations. If it needs no annotation, set ${KEY}: {}.`
    : `Set ${KEY}.existing to an account that has the identity. If that is ${membersAccount}, take it out of serviceAccount.`;
  const danger = "so every member could delete the bucket's backups";
  return [
    when(
      members && !remote.secretName && !remote.serviceAccount,
      KEY,
      `is missing. Backups do not use the identity of serviceAccount, because every member could then delete them. ${howToMove}`,
      "backup.remote.secretName",
    ),
    when(
      bucketAccountName(spec) === membersAccount,
      existing ? `${KEY}.existing` : "serviceAccount.name",
      `${membersAccount} would be the account of both the members and the backups, ${danger}. Give each its own.`,
      "serviceAccount",
    ),
    ...IDENTITY_ANNOTATIONS.map((name) =>
      when(
        annotations[name] && annotations[name] === members?.annotations[name],
        `serviceAccount.annotations.${name}`,
        `${annotations[name]} is also the backups' identity, ${danger}. Remove it here.`,
      ),
    ),
    when(
      existing && Object.keys(annotations).length > 0,
      `${KEY}.annotations`,
      `${Object.keys(annotations).join(", ")} would be ignored with an existing account. Put them on ${existing}.`,
    ),
  ];
}
