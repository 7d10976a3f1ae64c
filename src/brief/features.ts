/** What an attempt is told of the features. None of it grows with the number that have passed. */

import { has, type Stage } from "../tasks/contract.ts";
import type { Feature, FeatureProof } from "../tasks/events.ts";
import { featureInHand, unmarked } from "../tasks/features.ts";
import type { Task } from "../tasks/task.ts";
import { listOf } from "../text/plain.ts";
import { bullets, section } from "./markdown.ts";

const MAX_OFFERED = 25;
const MAX_REGRESSED = 10;

const CORRECTED =
  "These passed before a person's correction. Each must meet it too, and is in hand as much as the next one";

const nameOf = ({ id, description }: Feature) => `${id}: ${description}`;
const testsOf = ({ check, tests }: FeatureProof) =>
  `in the check ${check}: ${tests.map((test) => JSON.stringify(test)).join(", ")}`;

export function featuresFor({ loop }: Task, stage: Stage, proof: FeatureProof | undefined): string[] {
  if (has(stage, "features")) {
    const listed = loop.features.map((feature) => `${nameOf(feature)}${loop.marks.has(feature.id) ? " (passed)" : ""}`);
    return [section("The features as they were listed. One that you reword must pass again", bullets(listed))];
  }
  if (!stage.perFeature) return [];

  const progress = `${loop.marks.size} of ${loop.features.length} features have passed. Only holdstrue marks one.`;
  const feature = featureInHand(loop);
  if (!feature) {
    const open = unmarked(loop);
    const more = open.length > MAX_OFFERED ? `and ${open.length - MAX_OFFERED} more, further down the list` : "";
    return [section("The features that remain", [progress, ...bullets(open.slice(0, MAX_OFFERED).map(nameOf)), more])];
  }

  const regressed = loop.features.filter(({ id }) => loop.regressed.has(id));
  const shown = regressed.slice(0, MAX_REGRESSED).map((each) => {
    const tests = loop.regressed.get(each.id);
    return `${nameOf(each)}${tests ? `; its tests are ${testsOf(tests)}` : ""}`;
  });
  const rest = regressed.slice(MAX_REGRESSED).map(({ id }) => id);
  return [
    section(loop.corrected ? CORRECTED : "These had passed and have regressed. They come first", [
      ...bullets(shown),
      rest.length > 0 ? `Also ${listOf(rest)}` : "",
    ]),
    section("The feature in hand, and the only one to work on", [
      nameOf(feature),
      proof ? `The tests that are to prove it, by these very names, are ${testsOf(proof)}` : "",
      progress,
    ]),
  ];
}
