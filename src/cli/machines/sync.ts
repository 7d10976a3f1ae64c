/** `sync`, `task import` and `task settle`. */

import { assertPerson, callerIn } from "../../hosts/caller.ts";
import { findForest, namesForest } from "../../runner/planner/forest-file.ts";
import type { TaskStore } from "../../runner/project.ts";
import { allow } from "../../runner/sync/allowed.ts";
import { followLog } from "../../runner/sync/branches.ts";
import type { Clone, Exchanged } from "../../runner/sync/exchange.ts";
import { type Reception, receive, sideAt } from "../../runner/sync/receive.ts";
import { Remote } from "../../runner/sync/remote.ts";
import { describeCommits } from "../../runner/sync/send.ts";
import { reconcile, settle } from "../../runner/sync/settle.ts";
import { syncAll } from "../../runner/sync-all.ts";
import { repoOf } from "../../session/open-repo.ts";
import { nounOf } from "../../tasks/chain.ts";
import { Refusal, readTaskFile } from "../../tasks/file/read.ts";
import { forkPath, howToSettle } from "../../tasks/forks.ts";
import { findTask, loadTask } from "../../tasks/log.ts";
import { counted } from "../../text/numbers.ts";
import { listOf, plain } from "../../text/plain.ts";
import { homeFolder } from "../../workspace/home.ts";
import { reportCard, reportForest } from "../tasks/cards.ts";
import { TERMINAL } from "../tasks/frontend.ts";
import { openTasks } from "../tasks/open.ts";
import type { Report } from "../terminal/report.ts";
import { reportFork } from "./fork.ts";
import { taskFileAt } from "./task-file.ts";

export interface SyncOptions {
  readonly publish?: boolean;
  readonly allow?: readonly string[];
}

export function cloneOf({ database, store, worktree }: TaskStore, written: string | undefined, publish = false): Clone {
  const remote = new Remote(worktree.root, written);
  const answers = new Map<string, boolean>();

  /** Many tasks may rest on one commit, and it is asked about once. */
  async function mayPublish(commits: readonly string[]): Promise<boolean> {
    if (publish) return true;
    if (commits.some((commit) => answers.get(commit) === false) || !TERMINAL.canAsk(callerIn(worktree))) return false;

    const unasked = commits.filter((commit) => !answers.has(commit));
    if (unasked.length === 0) return true;

    const answer = await TERMINAL.confirm(`A task rests on ${describeCommits(unasked, remote.name)}. Publish that?`);
    for (const commit of unasked) answers.set(commit, answer);
    return answer;
  }
  return { database, store, home: homeFolder(), repo: repoOf(worktree), remote, mayPublish };
}

const RECEIVED: Readonly<Record<Reception | "refused", string>> = {
  new: "received",
  longer: "brought up to date",
  same: "it is as it is here, so nothing is changed",
  older: "it is older than what is here, so nothing is changed",
  reapplied: "brought up to date, with what was done here applied again",
  fork: "a fork",
  busy: "a runner has it here, so it is left as it is. Try again when that has ended",
  refused: "refused",
};

export function describeExchange({ id, received, sent, remark }: Exchanged): string {
  const done = [received ? RECEIVED[received] : [], sent ? "sent" : []].flat().join(", and ");
  return `${id}: ${[done && `${done}.`, received === "fork" ? howToSettle(id) : remark].filter(Boolean).join(" ")}`;
}

function exitCodeOf(logs: readonly Exchanged[]): number {
  const has = (kind: Exchanged["received"]) => logs.some(({ received }) => received === kind);
  const waits = has("fork") || logs.some(({ withheld }) => withheld);
  return waits ? 3 : has("refused") || has("busy") ? 1 : 0;
}

export async function sync(remote: string | undefined, options: SyncOptions): Promise<Report> {
  const opened = openTasks(true);
  const clone = cloneOf(opened, remote, options.publish);
  if (options.publish) assertPerson(callerIn(opened.worktree), "publish your commits");
  if (options.allow) {
    assertPerson(callerIn(opened.worktree), "allow what is held back");
    allow(opened.store, options.allow);
  }

  const { facts, logs } = await syncAll(clone);
  const lines = [
    ...logs.map(describeExchange),
    ...(facts.received > 0 ? [`facts: received ${counted(facts.received, "fact")}.`] : []),
    ...(facts.sent ? ["facts: sent."] : []),
    ...facts.refusals.map((refusal) => `facts: refused. ${plain(refusal, 1000)}`),
  ];
  return {
    data: {
      logs: logs.map(({ id, received = null, sent = false, withheld = false, remark = null }) => ({
        id,
        received,
        sent,
        withheld,
        remark,
      })),
      facts,
    },
    lines: lines.length > 0 ? lines : ["Both sides have the same tasks and facts."],
    exitCode: exitCodeOf(logs) || Number(facts.refusals.length > 0),
  };
}

export function importTask(file: string): Report {
  const source = taskFileAt(file);
  try {
    const log = readTaskFile(source);
    const [first] = log.events;
    if (nounOf(log.id) === "forest" || (first && "forest" in first.payload))
      throw new Refusal(`${source.name} is part of a forest, which travels only whole, by \`holdstrue sync\`.`);

    const opened = openTasks(true);
    const outcome = { id: log.id, received: receive({ ...opened, home: homeFolder() }, log, { mayReapply: false }) };
    const { data, lines } = reportCard(opened, loadTask(opened.database, log.id));
    return {
      data: { ...data, received: outcome.received },
      lines: [describeExchange(outcome), "", ...lines],
      exitCode: exitCodeOf([outcome]),
    };
  } catch (error) {
    if (!(error instanceof Refusal)) throw error;
    return {
      data: { received: "refused", refusal: error.message },
      lines: [`Nothing is imported. ${error.message}`],
      exitCode: 1,
    };
  }
}

export function settleFork(written: string, { keep }: { keep?: "mine" | "theirs" }): Report {
  const opened = openTasks();
  const { database, store, worktree } = opened;
  const { id } = namesForest(written) ? findForest(opened, written) : findTask(database, written);
  const theirs = sideAt(forkPath(store, id));
  if (!theirs) throw new Error(`There is no fork of ${nounOf(id)} ${id}.`);
  if (keep === undefined) return reportFork(opened, theirs);

  const by = callerIn(worktree);
  assertPerson(by, "settle a fork");
  const logStore = { database, store, home: homeFolder() };
  const file = settle(logStore, theirs, keep, by);
  const forest = nounOf(id) === "forest" ? id : loadTask(database, id).forest?.id;
  const rewound = forest === undefined ? [] : reconcile(logStore, worktree.root, forest, by);
  const remarks = [
    ...(rewound.length > 0
      ? [`A join was on the side that is given up, so ${listOf(rewound, 20)} went back to before it.`]
      : []),
    ...[...new Set([id, ...rewound])].flatMap((each) => followLog({ ...logStore, repo: repoOf(worktree) }, each) ?? []),
  ];
  const { data, lines } =
    nounOf(id) === "task" ? reportCard(opened, loadTask(database, id)) : reportForest(opened, findForest(opened, id));
  const said = file
    ? `Your side is kept as ${file}.`
    : "Their side stays in the log, and no longer counts. Sync or export it, for the others to follow.";
  return { data: { ...data, givenUp: file ?? null }, lines: [said, ...remarks, "", ...lines] };
}
