// ZooKeeper releases with published flaws.

/** The first patch release of each line that fixes CVE-2026-79993. Older lines get no fixes. */
const FIXED_IN: Readonly<Record<string, number>> = { "3.8": 7, "3.9": 6 };
const NEWEST = "3.9.6";

/** A tag with no patch number, such as 3.9, gets no warning, since it follows the fixes. */
export function imageWarning(image: string): string | undefined {
  const [, minor, patch] = /:3\.(\d+)(?:\.(\d+))?(?:-[-\w.]*)?(?:@.*)?$/.exec(image) ?? [];
  const fixed = FIXED_IN[`3.${minor}`];
  if (Number(minor) < 8) return `image: 3.${minor} is a line that gets no security fixes. Use ${NEWEST}.`;
  if (fixed === undefined || !(Number(patch) < fixed)) return undefined;
  return (
    `image: 3.${minor}.${patch} has published flaws. One, CVE-2026-79993, lets any client delete a childless znode whatever ` +
    `its ACL. Use 3.${minor}.${fixed} or later.`
  );
}
