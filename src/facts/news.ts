import { overlaps, type Range } from "../basis/ranges.ts";
import { dataPath } from "../store/data-database.ts";
import { storeFolder } from "../workspace/repository.ts";
import { settledStampOf } from "../workspace/stamps.ts";
import { type ContextName, type GivenFact, givenTo, saveGiven } from "./given.ts";
import { graphOf, judgeGraph, type Verdicts } from "./graph.ts";
import { factById, factsOn } from "./records.ts";
import { inputsOf, isLive, type Judged } from "./state.ts";
import type { FactStore } from "./store.ts";
import { lossNotice, mention } from "./text.ts";

/** Lines that a call is about to read. With no `ranges`, it is about to write the file. */
export interface Touch {
  readonly path: string;
  readonly ranges?: readonly Range[];
}

const MAX_NEWS = 3;

/**
 * What a context should hear of facts, within `room` characters: that one of `suspects` no longer holds, or that one
 * rests on lines that it is reading. Each is said once, and what does not fit waits for a later call.
 */
export function factNews(
  factStore: FactStore,
  context: ContextName,
  suspects: readonly string[],
  touches: readonly Touch[],
  room: number,
): string {
  const { database, repo } = factStore;
  const stamp = settledStampOf(dataPath(storeFolder(repo.worktree)));
  const given = new Map(givenTo(repo.evidenceStore, context).facts.map((each) => [each.id, each]));
  const near = touches.flatMap(({ path }) => factsOn(database, path));
  const facts = [...suspects.flatMap((id) => factById(database, id) ?? []), ...near];
  const verdicts = judgeGraph(factStore, graphOf(database, facts));

  const lines: string[] = [];
  const say = (line: string) =>
    lines.length < MAX_NEWS && [...lines, line].join("\n").length <= room && lines.push(line) > 0;

  for (const judged of new Set(facts.flatMap(({ id }) => verdicts.get(id) ?? []))) {
    const { id } = judged.fact;
    const { shown = false, lost = false } = given.get(id) ?? {};
    const stamps = stampsOf(factStore, judged, verdicts);

    if (isLive(judged)) {
      const isRead = restsOn(judged, touches);
      const isWritten = touches.some(({ ranges }) => !ranges) && near.some((each) => each.id === id);
      const shows = shown || (isRead && say(mention(judged)));
      if (shows || isWritten || given.has(id)) given.set(id, { id, stamps, shown: shows, lost });
    } else if (given.has(id)) {
      const isGone = judged.state !== "unknown";
      const told = lost || (isGone && say(lossNotice(judged)));
      given.set(id, { id, shown, lost: told, stamps: told || !isGone ? stamps : [["", "untold"]] });
    }
  }
  saveGiven(repo.evidenceStore, context, { facts: [...given.values()], stamp });
  return lines.join("\n");
}

function restsOn({ tested }: Judged, touches: readonly Touch[]): boolean {
  return tested.some((each) => {
    if (each.status !== "current") return false;

    const { path, range } = each;
    return touches.some(
      (touch) => touch.path === path && touch.ranges?.some((read) => !range || overlaps(read, range)),
    );
  });
}

/** Notes that a context has been shown these facts, so that it hears if they stop holding. */
export function noteShown(factStore: FactStore, context: ContextName, shown: readonly Judged[]): void {
  const earlier = givenTo(factStore.repo.evidenceStore, context);
  const ids = new Set(shown.map(({ fact }) => fact.id));
  // With no stamps yet, its next call judges them and takes those.
  const fresh = [...ids].map((id): GivenFact => ({ id, shown: true, lost: false, stamps: [["", "unjudged"]] }));
  if (fresh.length > 0)
    saveGiven(factStore.repo.evidenceStore, context, {
      ...earlier,
      facts: [...earlier.facts.filter(({ id }) => !ids.has(id)), ...fresh],
    });
}

const MAX_STAMPS = 20;

/** Of the files that the fact rests on, itself or through others. */
function stampsOf({ repo }: FactStore, judged: Judged, verdicts: Verdicts): GivenFact["stamps"] {
  const reached = new Set([judged]);
  for (const each of reached)
    for (const input of inputsOf(each).flatMap((id) => verdicts.get(id) ?? [])) reached.add(input);

  const paths = [...reached].flatMap(({ fact, tested }) =>
    fact.evidence.flatMap((each, index) => {
      const now = tested[index];
      return "path" in each ? (now?.status === "current" && now.path) || each.path : [];
    }),
  );
  return [...new Set(paths)]
    .slice(0, MAX_STAMPS)
    .map((path) => [path, settledStampOf(`${repo.worktree.root}/${path}`)]);
}
