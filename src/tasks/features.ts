/** A task's features. Their marks are in its log and nowhere else, so only holdstrue can make one. */
import { type Contract, has, type Stage } from "./contract.ts";
import type { Feature, FeatureProof } from "./events.ts";

export interface Loop {
  features: readonly Feature[];
  /** By id, the features that have passed, with the tests that show it if any were named. */
  readonly marks: Map<string, FeatureProof | undefined>;
  /** The same of those that have lost their mark. */
  readonly regressed: Map<string, FeatureProof | undefined>;
  /** The id of the one in hand. */
  current?: string;
  /** Whether the regressed ones lost their mark to a correction, and not to a test. */
  corrected?: boolean;
  /** Whether the files have work on a feature that has no mark yet. It outlasts `current`. */
  underWay?: boolean;
  /** The tree of the latest mark, or before that of the first pick. */
  from?: string;
  /** The tree on which the tests of every marked feature last passed. */
  surveyed?: string;
}

export function unmarked({ features, marks }: Loop): Feature[] {
  return features.filter(({ id }) => !marks.has(id));
}

export function featureInHand({ features, current }: Loop): Feature | undefined {
  return features.find(({ id }) => id === current);
}

export function loopOf({ stages }: Contract): Stage[] {
  return stages.filter(({ perFeature }) => perFeature);
}

/** Whether a stage has work to do, as far as the features say. One that has regressed has its contract already. */
export function isLoopDue(contract: Contract, loop: Loop, stage: Stage): boolean {
  if (!stage.perFeature) return true;
  if (loop.current === undefined) return loop.features.length === 0 || loop.marks.size < loop.features.length;

  const stages = loopOf(contract);
  return !loop.regressed.has(loop.current) || stages.indexOf(stage) >= stages.findIndex((each) => has(each, "proof"));
}

/** A mark stays only with a feature that is word for word as it was. */
export function relist(loop: Loop, features: readonly Feature[]): void {
  const now = new Map(features.map(({ id, description }) => [id, description]));
  for (const { id, description } of loop.features) {
    if (now.get(id) === description) continue;

    loop.marks.delete(id);
    loop.regressed.delete(id);
    if (loop.current === id) loop.current = undefined;
  }
  loop.features = features;
}

export function pick(loop: Loop, id: string, tree: string): void {
  loop.current = id;
  loop.underWay = true;
  loop.from ??= tree;
}

export function mark(loop: Loop, id: string, proof: FeatureProof | undefined, tree: string): void {
  for (const [each, earlier] of loop.regressed) loop.marks.set(each, earlier);
  loop.regressed.clear();
  loop.marks.set(id, proof);
  loop.current = undefined;
  loop.corrected = false;
  loop.underWay = false;
  loop.from = tree;
  loop.surveyed = tree;
}

export function unmark(loop: Loop, ids: readonly string[]): void {
  for (const id of ids) {
    loop.regressed.set(id, loop.marks.get(id));
    loop.marks.delete(id);
  }
}
