/** A task at a glance: its stage, what blocks it, and who must act. */

import type { Database } from "../store/database.ts";
import { counted, dollars } from "../text/numbers.ts";
import { listOf, plain } from "../text/plain.ts";
import { formatDuration, formatTime, iso } from "../text/time.ts";
import { claimElsewhere, isRunning } from "./claims.ts";
import { DELIVERY } from "./contract.ts";
import { type Denial, denialsIn, describeDenial } from "./denials.ts";
import type { Failure } from "./events.ts";
import { howToSettle, isForked } from "./forks.ts";
import { howToDecide } from "./gate.ts";
import { worktreePath } from "./log.ts";
import {
  attemptsOf,
  currentStage,
  isOver,
  remaining,
  requiredChecks,
  type Status,
  statusOf,
  type Task,
  type Totals,
} from "./task.ts";

export interface Card {
  readonly task: Task;
  readonly status: Status;
  readonly worktree?: string;
  readonly isForked?: boolean;
  /** The other machine that runs it. */
  readonly runsOn?: string;
}

export function cardOf(database: Database, store: string, task: Task): Card {
  const status = statusOf(task, !isOver(task) && isRunning(store, task.id));
  const runsOn = status === "running" ? claimElsewhere(store, task.id)?.by : undefined;
  const forked = isForked(store, task.id);
  return {
    task,
    status: forked ? "waiting" : status,
    worktree: worktreePath(database, task.id),
    isForked: forked,
    runsOn,
  };
}

export function describeSpending({ time, cost, tokens }: Omit<Totals, "attempts">): string {
  const money = cost > 0 ? [dollars(cost)] : [];
  return [formatDuration(time), ...money, ...(tokens > 0 ? [`${tokens.toLocaleString("en")} tokens`] : [])].join(", ");
}

export function whatRemains(task: Task): string[] {
  return task.delivery ? [] : [...new Set([...task.detours, ...remaining(task).map(({ name }) => name)]), DELIVERY];
}

function describeFeatures({ loop }: Task): string {
  const inHand = loop.current === undefined ? "" : `, ${loop.current} in hand`;
  return loop.features.length > 0 ? `${loop.marks.size} of ${loop.features.length} passed${inHand}` : "";
}

/** A gate that is open has come after the failure. */
export function troubleOf(task: Task): Failure | undefined {
  return isOver(task) || task.gate ? undefined : (task.halt ?? task.troubles.at(-1));
}

/** The time until which a task waits for its model or its environment, if it is waiting so. */
export function waitsUntil(task: Task): number | undefined {
  return task.notBefore > Date.now() && !isOver(task) && !task.halt ? task.notBefore : undefined;
}

/** A start that the model's provider turned away is no attempt. */
export function spentBy({ total, events }: Task): Totals {
  const refused = events.filter(({ payload }) => payload.type === "returned" && payload.fault?.refused);
  return { ...total, attempts: Math.max(0, total.attempts - refused.length) };
}

const MAX_DENIALS = 5;

/** The latest calls that hosts have denied, each once. */
function latestDenials({ events }: Task): Denial[] {
  const denials = events.flatMap(({ payload }) => denialsIn(payload));
  return [...new Map(denials.map((denial) => [denial.call, denial])).values()].slice(-MAX_DENIALS);
}

export function whoActs({ task, status, isForked }: Card): { who: "person" | "agent" | null; action: string | null } {
  if (isForked) return { who: "person", action: howToSettle(task.id) };
  if (isOver(task)) return { who: null, action: null };
  if (status === "running") return { who: "agent", action: null };
  if (task.gate)
    return { who: "person", action: `Read \`holdstrue gate show ${task.id}\`, then ${howToDecide(task, task.gate)}.` };
  return { who: "person", action: task.halt?.next ?? `Run \`holdstrue run ${task.id}\`.` };
}

export function cardData(card: Card) {
  const { task, status, worktree = null } = card;
  const { id, request, contract, branch, base, constraints, limits, events } = task;
  const stage = isOver(task) ? undefined : currentStage(task);
  const trouble = troubleOf(task);
  const until = waitsUntil(task);
  return {
    id,
    title: request.title,
    status,
    stage: stage?.name ?? null,
    attempt: stage ? attemptsOf(task, stage) : null,
    workflow: contract.name,
    forest: task.forest ?? null,
    branch,
    base,
    redBase: task.vetted?.failures.map(({ check, summary, failing }) => ({ check, summary, failing })) ?? [],
    worktree,
    commit: task.delivery?.commit ?? task.commits.at(-1)?.commit ?? null,
    milestones: [...task.milestones.values()].map((milestone) => ({ ...milestone, at: iso(milestone.at) })),
    remaining: whatRemains(task),
    blocker: trouble ? { type: trouble.type, stage: trouble.stage, cause: trouble.cause } : null,
    denied: latestDenials(task),
    waitsUntil: until === undefined ? null : iso(until),
    gate: task.gate ? { stage: task.gate.stage, question: task.gate.question } : null,
    approvals: [...task.approvals].map(([stage, { option, by, at }]) => ({
      stage,
      option: option?.id ?? null,
      by,
      at: iso(at),
    })),
    features: task.loop.features.map((feature) => ({ ...feature, passed: task.loop.marks.has(feature.id) })),
    forked: card.isForked ?? false,
    runsOn: card.runsOn ?? null,
    ...whoActs(card),
    request,
    checks: requiredChecks(task),
    constraints,
    limits,
    spent: spentBy(task),
    createdAt: iso(events[0]?.at ?? 0),
    updatedAt: iso(events.at(-1)?.at ?? 0),
  };
}

export function cardLines(card: Card): string[] {
  const { task, status, worktree } = card;
  const stage = isOver(task) ? undefined : currentStage(task);
  const attempt = stage?.skill ? attemptsOf(task, stage) : undefined;
  const count = attempt ? `, attempt ${Math.min(attempt.number, attempt.of)} of ${attempt.of}` : "";
  const trouble = troubleOf(task);
  const until = waitsUntil(task);
  const rows = {
    status: `${status}${stage ? ` at ${stage.name}${count}` : ""} (${task.contract.name})`,
    machine: card.runsOn && `${card.runsOn}, at the last sync`,
    passed: [...task.milestones.keys()].join(", "),
    features: describeFeatures(task),
    base: task.vetted?.failures.map(({ check, summary }) => `already red: check ${check} ${summary}`).join("; "),
    gate: task.gate?.question,
    remains: isOver(task) ? "" : whatRemains(task).join(", "),
    blocked: trouble ? `${trouble.type}: ${trouble.cause}` : "",
    waits: until && `until ${formatTime(until)}`,
    denied: latestDenials(task).map(describeDenial),
    given: Object.entries(task.constraints)
      .map((entry) => entry.join("="))
      .join(", "),
    forest: task.forest && `${task.forest.id}, as ${task.forest.name}`,
    branch: worktree || task.commits.length > 0 ? task.branch : "",
    worktree,
    spent:
      task.total.attempts > 0 ? `${counted(spentBy(task).attempts, "attempt")}, ${describeSpending(task.total)}` : "",
    next: status === "done" ? `\`holdstrue task show ${task.id} --report\` prints the evidence.` : whoActs(card).action,
  };
  const lines = Object.entries(rows).flatMap(([key, values]) =>
    [values].flat().flatMap((value) => (value ? [`  ${key.padEnd(8)}  ${value}`] : [])),
  );
  return [`${task.id}  ${task.request.title}`, ...lines];
}

/** For a list, and for a brief. */
export function cardLine({ task, status, isForked, runsOn }: Card): string {
  const trouble = troubleOf(task);
  const parts = [
    `${task.id} "${plain(task.request.title)}": ${status}${runsOn ? ` on ${runsOn}` : ""}`,
    ...(isOver(task) ? [] : [`remains: ${listOf(whatRemains(task), 12)}`]),
    ...(task.loop.features.length > 0 ? [`features: ${describeFeatures(task)}`] : []),
    ...(isForked ? ["a fork"] : []),
    ...(task.gate ? [`at the gate "${task.gate.stage}"`] : []),
    ...(trouble ? [`${trouble.type}: ${plain(trouble.cause, 160)}`] : []),
    ...(task.delivery ? [task.branch] : []),
  ];
  return parts.join("; ");
}
