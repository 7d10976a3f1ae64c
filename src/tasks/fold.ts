import { describeActor } from "../facts/text.ts";
import { damaged, settledMeanwhile, standing, tooNew } from "./chain.ts";
import { stageNamed } from "./contract.ts";
import { amend, approve, correct, reapply, reject } from "./decisions.ts";
import {
  type Failure,
  LOG_FORMAT,
  type Milestone,
  type Payload,
  REFUSED,
  type Spending,
  type TaskEvent,
  type Work,
} from "./events.ts";
import { loopOf, mark, relist, unmark } from "./features.ts";
import { settlerOf, takeMerge } from "./merges.ts";
import { doubtAll, forget, reopen, sendTo, takeDetour } from "./reopen.ts";
import { type Budget, type Task, tallyOf } from "./task.ts";

/** What a whole log comes to. */
export function foldTask(id: string, events: readonly TaskEvent[]): Task {
  const [first, ...rest] = standing(events);
  if (!first) throw damaged(id, 1);

  const task = begin(id, first);
  for (const event of rest) apply(task, event);
  return { ...task, events: [...events] };
}

function begin(id: string, first: TaskEvent): Task {
  if (first.payload.type !== "created" || first.payload.format !== LOG_FORMAT) throw tooNew(id);

  const { type, format, ...definition } = first.payload;
  return {
    ...definition,
    id,
    events: [first],
    agents: {},
    milestones: new Map(),
    results: new Map(),
    reports: new Map(),
    approvals: new Map(),
    words: [],
    given: new Set(Object.keys(definition.constraints)),
    former: {},
    loop: { features: [], marks: new Map(), regressed: new Map() },
    examined: new Map(),
    changed: new Map(),
    receipts: new Map(),
    detours: [],
    troubles: [],
    total: { attempts: 0, time: 0, cost: 0, tokens: 0 },
    budget: freshBudget(),
    outages: 0,
    notBefore: 0,
    downAt: 0,
    lapses: new Map(),
    idle: false,
    uncommitted: [],
    commits: [],
    conflicts: new Map(),
    doubted: new Set(),
    cancelled: false,
  };
}

/** Takes the next event into a task. */
export function apply(task: Task, event: TaskEvent): void {
  const { payload, at, actor, number } = event;
  task.idle ||=
    at - (task.events.at(-1)?.at ?? at) > task.limits.lifespan && task.milestones.size + task.results.size > 0;
  task.events.push(event);
  task.work = treeIn(payload) ?? task.work;

  switch (payload.type) {
    case "started":
      task.agents = payload.agents;
      start(task, payload.retry);
      break;
    case "repinned":
      task.checks = payload.checks;
      doubtAll(task);
      break;
    case "attempted":
      task.attempt = payload;
      task.total.attempts++;
      if (!task.changed.has(payload.stage)) task.changed.set(payload.stage, { from: payload.tree, paths: new Set() });
      break;
    case "returned":
      endAttempt(task, payload);
      task.results.set(payload.stage, payload);
      break;
    case "interrupted":
      endAttempt(task, payload);
      break;
    case "checked":
      for (const receipt of payload.receipts) {
        if (task.receipts.get(receipt.check)?.receipt !== receipt.receipt) spend(task, { time: receipt.duration });
        task.receipts.set(receipt.check, { ...receipt, tree: payload.tree });
      }
      break;
    case "examined":
      task.examined.set(payload.stage, payload.tree);
      break;
    case "passed":
      pass(task, payload.milestone, at);
      break;
    case "failed":
      fail(task, payload.failure, at);
      break;
    case "lapsed":
      increase(task.lapses, payload.stage);
      reopen(task, [payload.stage]);
      break;
    case "expired":
      task.idle = false;
      doubtAll(task);
      break;
    case "asked":
      task.gate = { ...payload.gate, number };
      break;
    case "approved":
      approve(task, payload.option, actor.kind === "runner" ? "" : describeActor(actor), at);
      break;
    case "rejected":
      reject(task, payload.stage, payload.reason);
      break;
    case "amended":
      amend(task, payload.text, payload);
      break;
    case "reapplied":
      reapply(task, payload);
      break;
    case "proposed":
      task.unclarified = undefined;
      correct(task, payload);
      break;
    case "listed":
      relist(task.loop, payload.features);
      break;
    case "picked":
      task.loop.current = payload.feature;
      task.loop.underWay = true;
      task.loop.from ??= payload.tree;
      break;
    case "marked":
      mark(task.loop, payload.feature, payload.proof, payload.tree);
      for (const { name } of loopOf(task.contract)) forget(task, name);
      task.troubles = [];
      task.uncommitted.push(`feature ${payload.feature}`);
      break;
    case "regressed":
      unmark(task.loop, payload.features);
      if (task.loop.current === undefined)
        reopen(
          task,
          loopOf(task.contract).map(({ name }) => name),
        );
      break;
    case "surveyed":
      task.loop.surveyed = payload.tree;
      task.outages = 0;
      break;
    case "merging":
      task.merging = payload;
      task.gate = undefined;
      break;
    case "merged":
      if (task.merging && !payload.isAbandoned) takeMerge(task, task.merging, payload.strays);
      task.merging = undefined;
      break;
    case "committed":
      task.uncommitted = [];
      task.commits.push(payload);
      break;
    case "delivered":
      task.delivery = payload;
      task.troubles = [];
      break;
    case "cancelled":
      task.cancelled = true;
      task.gate = undefined;
      break;
    case "rewound":
      throw settledMeanwhile(task.id);
    default:
      throw tooNew(task.id);
  }
}

/** The files as an event found them or left them. Those of a merge are as before it, until it has ended. */
function treeIn(payload: Payload): string | undefined {
  if (payload.type === "merging") return payload.from;
  if (payload.type === "failed") return payload.failure.tree;
  if (payload.type === "asked") return payload.gate.tree;
  if (payload.type === "passed")
    return payload.milestone.basis.kind === "tree" ? payload.milestone.basis.tree : undefined;
  return "tree" in payload ? payload.tree : undefined;
}

function freshBudget(): Budget {
  return { attempts: 0, time: 0, cost: 0, tokens: 0, returns: new Map(), refusals: new Map(), seen: new Map() };
}

function increase(counts: Map<string, number>, key: string): void {
  counts.set(key, (counts.get(key) ?? 0) + 1);
}

function spend({ total, budget }: Task, { time, cost = 0, tokens = 0 }: Spending): void {
  for (const sums of [total, budget]) {
    sums.time += time;
    sums.cost += cost;
    sums.tokens += tokens;
  }
}

function start(task: Task, retry: boolean): void {
  const { halt } = task;
  task.lapses.clear();
  task.notBefore = 0;
  if (retry) task.budget = freshBudget();
  if (!halt || (!retry && halt.type !== "environment")) return;

  task.halt = undefined;
  task.outages = 0;
  if (retry && halt.guessed) {
    task.detours = task.detours.filter((name) => name !== halt.route);
    sendTo(task, stageNamed(task.contract, halt.stage).routes.test ?? halt.stage);
  }
}

function endAttempt(task: Task, work: Work & { readonly stage: string }): void {
  task.attempt = undefined;
  spend(task, work);
  for (const path of work.changed) task.changed.get(work.stage)?.paths.add(path);
}

function pass(task: Task, milestone: Milestone, at: number): void {
  const { name } = milestone;
  if (task.detours.includes(name)) task.detours = task.detours.filter((each) => each !== name);
  else task.outages = 0;

  const { aside, perFeature } = stageNamed(task.contract, name);
  const report = task.results.get(name)?.report;
  if (report && !perFeature) task.reports.set(name, report);
  if (aside) task.approvals.delete(name);
  else task.milestones.set(name, { ...milestone, at });
  task.troubles = task.troubles.filter(({ stage }) => stage !== name);
  task.changed.delete(name);
  if (name === settlerOf(task.contract)) task.conflicted = undefined;
  task.budget.refusals.delete(name);
  // A feature is committed whole, once it has its mark.
  if (!task.doubted.delete(name) && !perFeature && !task.loop.underWay) task.uncommitted.push(name);
}

/** Older failures of a stage have been seen by the attempts between. */
const KEPT_TROUBLES = 4;

function fail(task: Task, failure: Failure, at: number): void {
  const { stage, route, type, halts, delay = 0 } = failure;
  task.halt = halts && failure;
  task.troubles = [...task.troubles.filter((each) => each.type !== "environment").slice(1 - KEPT_TROUBLES), failure];

  if (type === "environment") {
    task.outages++;
    task.notBefore = at + delay;
    task.downAt = at;
    // Work that only could not be checked stands.
    if (task.results.get(stage)?.fault) task.results.delete(stage);
    if (route !== stage) takeDetour(task, route);
    return;
  }

  task.outages = 0;
  if (type === "conflict") task.conflicted = "open";
  increase(task.budget.returns, tallyOf(task, stageNamed(task.contract, route)));
  increase(task.budget.seen, sightingOf(failure));
  if (type === "review" && failure.sign === REFUSED) task.budget.refusals.set(stage, failure);
  if (route === stage && task.detours.includes(stage)) {
    takeDetour(task, stage);
    return;
  }
  reopen(task, [stage]);
  sendTo(task, route);
}

export function sightingOf({ stage, tree, sign, cause }: Pick<Failure, "stage" | "tree" | "sign" | "cause">): string {
  return `${stage} ${tree} ${sign ?? cause}`;
}
