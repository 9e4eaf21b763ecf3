// What the steward and `status` advise when too few voters have their data to elect a leader.

const RESTORE = "restore a backup with recovery.restore: {id: <new id>, backup: latest}.";

/** `survivor` is the member with the newest intact data. */
export function rebuildAdvice(survivor?: { readonly name: string; readonly ordinal: number }): string {
  if (!survivor) return `No member has intact data. If no disk can be recovered, ${RESTORE}`;
  return (
    `${survivor.name} holds the newest intact data. If the other members' disks cannot be recovered, rebuild from it with ` +
    `recovery.fromMember: {id: <new id>, member: ${survivor.ordinal}}. Writes that it had not received are then lost. Or ${RESTORE}`
  );
}
