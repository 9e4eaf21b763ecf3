// Taking over the usual manifest, beside that manifest's own rolling restart.
import { ADOPT } from "../support/hand-written";
import { type Figures, trial, underWrites } from "./measures";
import { handWritten, thisProject } from "./subjects";

export async function withAdoption(): Promise<Record<string, Figures[]>> {
  const old = handWritten("adopted");
  const { deploy, settle, remove } = trial(old);
  const config = { recovery: ADOPT, allowAnonymous: true, zones: undefined, storage: { size: "10Gi" } };
  const project = await thisProject(old.namespace, config);
  const measure = async (work: () => Promise<unknown>, mayExpire = false) => {
    await settle();
    const { seconds, longest, summed, expired } = await underWrites(old.addresses, work, mayExpire);
    return [
      {
        "From start to end, s": seconds,
        "Time without writes, summed, s": summed,
        "Longest gap, s": longest,
        "Sessions that expired": expired,
      },
    ];
  };
  await deploy();
  const columns = {
    "Its own roll": await measure(() => old.roll(), old.losesSessions),
    "Its adoption": await measure(project.deploy),
  };
  await remove();
  return columns;
}
