import { forgetGiven, givenTo } from "../facts/given.ts";
import type { Touch } from "../facts/news.ts";
import { factsOn } from "../facts/records.ts";
import type { Plan } from "../ledger/plan.ts";
import { MAX_TEXT } from "../ledger/text.ts";
import { selectLines } from "../shell/cuts.ts";
import { dataPath, openDataDatabase } from "../store/data-database.ts";
import type { Repo } from "../tree/repo.ts";
import { statOf } from "../workspace/files.ts";
import { storeFolder } from "../workspace/repository.ts";
import { stampOf } from "../workspace/stamps.ts";
import type { Event } from "./event.ts";
import { briefAtStart, newsOfFacts } from "./facts.ts";
import type { CheckNotes, Handled } from "./handle.ts";

/** Set for an agent that must hear nothing that others have recorded. */
export const ISOLATED_VARIABLE = "HOLDSTRUE_ISOLATED";

/** What Inform adds about facts at one event. Where there is nothing to say, it finds that out from stamps and an index. */
export function noteOnFacts(
  repo: Repo,
  event: Event,
  { answer, plan }: Handled,
  checks: CheckNotes | undefined,
): string {
  const { worktree, evidenceStore, config } = repo;
  const store = storeFolder(worktree);
  const stats = config.policy.inform && !process.env[ISOLATED_VARIABLE] ? statOf(dataPath(store)) : undefined;
  if (!stats || !/^(start|prompt|before|after)$/.test(event.kind)) return "";

  if (event.kind === "start" && event.reason !== "resume") {
    forgetGiven(evidenceStore, event);
    return briefAtStart(repo, event, checks?.statuses());
  }

  // Between turns anything may have happened, to commits, checks and probes too.
  const given = givenTo(evidenceStore, event);
  const inDoubt = event.kind === "start" || event.kind === "prompt" || given.stamp !== stampOf(stats);
  const suspects = given.facts.filter(
    ({ lost, stamps }) =>
      !lost && (inDoubt || stamps.some(([path, stamp]) => stampOf(statOf(`${worktree.root}/${path}`)) !== stamp)),
  );

  const touches = (plan && answer.verdict.kind !== "hold" ? touchesOf(plan, worktree.root) : []).filter(
    ({ path, ranges }) => {
      const isNews = ({ id }: { id: string }) =>
        !given.facts.some((each) => each.id === id && (each.shown || each.lost || !ranges));
      return factsOn(openDataDatabase(store, { waitMs: 300, hurried: true }), path).some(isNews);
    },
  );
  if (suspects.length + touches.length === 0) return "";
  return newsOfFacts(
    repo,
    event,
    suspects.map(({ id }) => id),
    touches,
    MAX_TEXT - (answer.note?.length ?? 0) - 1,
  );
}

function touchesOf({ reads, writes }: Plan, root: string): Touch[] {
  const all = [
    ...reads.map(({ file, cuts, total }) => ({ file, ranges: selectLines(cuts, total) })),
    ...writes.map(({ file }) => ({ file, ranges: undefined })),
  ];
  return all.flatMap(({ file, ranges }) =>
    file.startsWith(`${root}/`) ? [{ path: file.slice(root.length + 1), ranges }] : [],
  );
}
