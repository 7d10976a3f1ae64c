/** Gathers what an attempt's brief is made from. */
import { redact } from "../basis/secrets.ts";
import { attemptBrief } from "../brief/attempt.ts";
import { candidatesFor, composeBrief, surroundingsOf } from "../brief/brief.ts";
import { openDesk } from "../facts/desk.ts";
import { judgeNow } from "../facts/graph.ts";
import type { Driver } from "../hosts/driver.ts";
import { AUDITOR, type Stage } from "../tasks/contract.ts";
import type { Run } from "./context.ts";
import { git } from "./git.ts";
import type { Docket } from "./reported.ts";

export async function briefFor(run: Run, stage: Stage, docket: Docket, { hooked, reports }: Driver): Promise<string> {
  const { task, files } = run;
  const { tree, changed } = files.latest;
  const isAuditor = stage.role === AUDITOR;
  return attemptBrief(task, stage, {
    tree,
    changed,
    docket,
    reports,
    diff: isAuditor ? diffOf(run) : undefined,
    facts: isAuditor || hooked ? undefined : await factsFor(run),
  });
}

/** The work, against the task's base. */
export function diffOf({ task, site, files }: Run): string {
  const args = [
    "diff-tree",
    "-r",
    "-p",
    "--find-renames",
    "--no-ext-diff",
    "--no-textconv",
    task.base,
    files.latest.tree,
  ];
  return redact(git(site.worktree.root, args));
}

async function factsFor({ task, site }: Run): Promise<string | undefined> {
  const desk = openDesk(site, { mayRun: true });
  const topics = task.request.files.map((item) => /[^\s`]+/.exec(item)?.[0] ?? item);
  const surroundings = { ...surroundingsOf(desk, undefined, topics), tasks: [], openTasks: 0 };
  const candidates = candidatesFor(desk, surroundings);
  const { text, facts, doubts } = composeBrief(
    desk,
    surroundings,
    candidates,
    await judgeNow(desk, candidates),
    site.config.facts.brief,
  );
  return facts.length + doubts.length > 0 ? text : undefined;
}
