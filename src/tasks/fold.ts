import { describeActor } from "../facts/text.ts";
import { damaged, eventsThatCount, settledMeanwhile, tooNew } from "./chain.ts";
import { stageNamed } from "./contract.ts";
import { amend, approve, cancel, clarify, reapply, reject } from "./decisions.ts";
import {
  type Attempt,
  type AttemptResult,
  type AttemptWork,
  type Delivery,
  LOG_FORMAT,
  type Milestone,
  type Payload,
  type Spending,
  type TaskEvent,
} from "./events.ts";
import { fail, lapse } from "./failures.ts";
import { loopOf, mark, pick, relist, unmark } from "./features.ts";
import { beginMerge, endMerge, rebase, settlerOf } from "./merges.ts";
import { doubtAll, forget, reopen, sendTo } from "./reopen.ts";
import type { Budget, Task } from "./task.ts";

/** What a whole log comes to. */
export function foldTask(id: string, events: readonly TaskEvent[]): Task {
  const [first, ...rest] = eventsThatCount(events);
  if (!first) throw damaged(id, 1);

  const task = begin(id, first);
  for (const event of rest) apply(task, event);
  return { ...task, events: [...events] };
}

function begin(id: string, first: TaskEvent): Task {
  if (first.payload.type !== "created" || first.payload.format > LOG_FORMAT) throw tooNew(id);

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

type PayloadOf<Type extends Payload["type"]> = Extract<Payload, { type: Type }>;

/** Takes the next event into a task. */
export function apply(task: Task, event: TaskEvent): void {
  task.idle ||= outlastedLifespan(task, event);
  task.events.push(event);
  task.work = treeIn(event.payload) ?? task.work;
  applyPayload(task, event);
}

/** Whether the task lay idle for too long before this event, with something in hand that can go stale. */
function outlastedLifespan({ events, limits, milestones, results }: Task, { at }: TaskEvent): boolean {
  const pause = at - (events.at(-1)?.at ?? at);
  return pause > limits.lifespan && milestones.size + results.size > 0;
}

function applyPayload(task: Task, { payload, at, actor, number }: TaskEvent) {
  switch (payload.type) {
    case "started":
      return start(task, payload);
    case "repinned":
      return repin(task, payload);
    case "vetted":
      task.vetted = payload;
      return;
    case "rebased":
      return rebase(task, payload);
    case "attempted":
      return beginAttempt(task, payload);
    case "returned":
      return takeResult(task, payload);
    case "interrupted":
      return endAttempt(task, payload);
    case "checked":
      return takeReceipts(task, payload);
    case "examined":
      task.examined.set(payload.stage, payload.tree);
      return;
    case "passed":
      return pass(task, payload.milestone, at);
    case "failed":
      return fail(task, payload.failure, at);
    case "lapsed":
      return lapse(task, payload.stage);
    case "expired":
      return expire(task);

    case "asked":
      task.gate = { ...payload.gate, number };
      return;
    case "approved":
      return approve(task, payload.option, actor.kind === "runner" ? "" : describeActor(actor), at);
    case "rejected":
      return reject(task, payload.stage, payload.reason);
    case "amended":
      return amend(task, payload.text, payload);
    case "reapplied":
      return reapply(task, payload);
    case "proposed":
      return clarify(task, payload);
    case "cancelled":
      return cancel(task);

    case "listed":
      return relist(task.loop, payload.features);
    case "picked":
      return pick(task.loop, payload.feature, payload.tree);
    case "marked":
      return markFeature(task, payload);
    case "regressed":
      return regress(task, payload.features);
    case "surveyed":
      return survey(task, payload.tree);

    case "merging":
      return beginMerge(task, payload);
    case "merged":
      return endMerge(task, payload.strays, payload.isAbandoned);
    case "committed":
      return commit(task, payload);
    case "delivered":
      return deliver(task, payload);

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

function spend({ total, budget }: Task, { time, cost = 0, tokens = 0 }: Spending): void {
  for (const sums of [total, budget]) {
    sums.time += time;
    sums.cost += cost;
    sums.tokens += tokens;
  }
}

/** A plain run ends only a halt for the environment. With `retry` it ends any, and renews the budgets. */
function start(task: Task, { agents, retry }: PayloadOf<"started">): void {
  task.agents = agents;
  task.lapses.clear();
  task.notBefore = 0;
  if (retry) task.budget = freshBudget();

  const { halt } = task;
  if (!halt || (!retry && halt.type !== "environment")) return;

  task.halt = undefined;
  task.outages = 0;
  // The outage was only a guess, and a person says that the code is at fault.
  if (retry && halt.guessed) {
    task.detours = task.detours.filter((name) => name !== halt.route);
    sendTo(task, stageNamed(task.contract, halt.stage).routes.test ?? halt.stage);
  }
}

function repin(task: Task, { checks }: PayloadOf<"repinned">): void {
  task.checks = checks;
  doubtAll(task);
}

function beginAttempt(task: Task, attempt: Attempt): void {
  task.attempt = attempt;
  task.total.attempts++;
  if (!task.changed.has(attempt.stage)) task.changed.set(attempt.stage, { from: attempt.tree, paths: new Set() });
}

function takeResult(task: Task, result: AttemptResult): void {
  endAttempt(task, result);
  task.results.set(result.stage, result);
}

function endAttempt(task: Task, work: AttemptWork & { readonly stage: string }): void {
  task.attempt = undefined;
  spend(task, work);
  for (const path of work.changed) task.changed.get(work.stage)?.paths.add(path);
}

function takeReceipts(task: Task, { receipts, tree }: PayloadOf<"checked">): void {
  for (const receipt of receipts) {
    const isNewRun = task.receipts.get(receipt.check)?.receipt !== receipt.receipt;
    if (isNewRun) spend(task, { time: receipt.duration });
    task.receipts.set(receipt.check, { ...receipt, tree });
  }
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

  // A stage that was only judged again has nothing new to commit. A feature is committed whole, once it has its mark.
  const wasDoubted = task.doubted.delete(name);
  if (!wasDoubted && !perFeature && !task.loop.underWay) task.uncommitted.push(name);
}

function expire(task: Task): void {
  task.idle = false;
  doubtAll(task);
}

function markFeature(task: Task, { feature, proof, tree }: PayloadOf<"marked">): void {
  mark(task.loop, feature, proof, tree);
  for (const { name } of loopOf(task.contract)) forget(task, name);
  task.troubles = [];
  task.uncommitted.push(`feature ${feature}`);
}

function regress(task: Task, features: readonly string[]): void {
  unmark(task.loop, features);

  // If a feature is in hand, its own stages mend them.
  const stages = loopOf(task.contract).map(({ name }) => name);
  if (task.loop.current === undefined) reopen(task, stages);
}

function survey(task: Task, tree: string): void {
  task.loop.surveyed = tree;
  task.outages = 0;
}

function commit(task: Task, committed: PayloadOf<"committed">): void {
  task.uncommitted = [];
  task.commits.push(committed);
}

function deliver(task: Task, delivery: Delivery): void {
  task.delivery = delivery;
  task.troubles = [];
}
