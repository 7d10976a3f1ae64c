/** What can be wrong with the stages that are gone through for each feature. */
import { type Contract, has, mainStages, type Stage } from "../tasks/contract.ts";
import { loopOf } from "../tasks/features.ts";
import { Mistake } from "./mistake.ts";

export function fitsTheLoop(stage: Stage, contract: Contract): void {
  const main = mainStages(contract);
  const loop = loopOf(contract);
  const refuse = (key: string, message: string) => new Mistake([stage.name, key], `"${stage.name}" ${message}`);
  const own = (["pick", "contract", "proof"] as const).find((kind) => has(stage, kind));
  if (own && !stage.perFeature) throw refuse("exit", `has the condition "${own}", which needs "each: feature".`);
  if (has(stage, "features") && loop.length === 0)
    throw refuse("exit", 'lists features, but no stage has "each: feature".');

  const inside = Object.entries(stage.routes).find(([, route]) => loop.some(({ name }) => name === route));
  if (inside && !stage.perFeature)
    throw refuse(
      "routes",
      `has no feature in hand, so it cannot route to "${inside[1]}". Use a stage with "aside: true".`,
    );
  if (!stage.perFeature) return;

  const before = main.slice(0, Math.max(0, main.indexOf(stage)));
  if (stage.aside) throw refuse("each", "is aside, so it cannot be for each feature.");
  if (!before.some((each) => has(each, "features") && !each.perFeature))
    throw refuse("each", 'is for each feature, but no stage above it has the condition "features".');
  if (stage !== loop[0] && !before.at(-1)?.perFeature)
    throw refuse("each", "must stand together with the other stages for each feature.");
  if (stage !== loop[0] && has(stage, "pick"))
    throw refuse("exit", "picks the feature, so it must be the first stage for it.");
  if (!loop.some((each) => has(each, "proof") && each.access === "write"))
    throw refuse("each", 'is for each feature, but no such stage writes and has the condition "proof".');
}
