/** Gathers what an attempt's brief is made from. */

import { attemptBrief } from "../brief/attempt.ts";
import { candidatesFor, composeBrief, surroundingsOf } from "../brief/brief.ts";
import { judgeNow } from "../facts/graph.ts";
import { factsBelow } from "../facts/records.ts";
import { openFactStore } from "../facts/store.ts";
import type { Driver } from "../hosts/drivers/driver.ts";
import { AUDITOR, type Stage } from "../tasks/contract.ts";
import { orUndefined } from "../text/errors.ts";
import { proofInHand } from "../workflow/feature-reports.ts";
import type { Run } from "./context.ts";
import { sliceFor } from "./impact.ts";
import type { Docket } from "./reported.ts";

export async function briefFor(run: Run, stage: Stage, docket: Docket, { hooked, reports }: Driver): Promise<string> {
  const { task, files } = run;
  const { tree } = files.latest;
  // A feature's brief has only that feature's changes, so it does not grow with the work that is done.
  const since = stage.perFeature ? (task.loop.from ?? tree) : task.base;
  const changed = orUndefined(() => files.between(since, tree));
  const isAuditor = stage.role === AUDITOR;
  return attemptBrief(task, stage, {
    tree,
    changed: changed ?? files.latest.changed,
    proof: proofInHand(task),
    docket,
    reports,
    diff: isAuditor ? files.diffFrom(changed ? since : task.base) : undefined,
    slice: stage.slice ? await sliceFor(run, stage) : undefined,
    facts: isAuditor || hooked ? undefined : await factsFor(run),
  });
}

async function factsFor({ task, repo }: Run): Promise<string | undefined> {
  const factStore = openFactStore(repo, { mayRun: true });
  if (factsBelow(factStore.database, "", 1).length === 0) return undefined;

  const topics = task.request.files.map((item) => /[^\s`]+/.exec(item)?.[0] ?? item);
  const surroundings = { ...surroundingsOf(factStore, undefined, topics), tasks: [], openTasks: 0 };
  const candidates = candidatesFor(factStore, surroundings);
  const { text, facts, doubts } = composeBrief(
    factStore,
    surroundings,
    candidates,
    await judgeNow(factStore, candidates),
    repo.config.facts.brief,
  );
  return facts.length + doubts.length > 0 ? text : undefined;
}
