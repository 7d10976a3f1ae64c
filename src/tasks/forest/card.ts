/** A forest at a glance: how each task stands, and who must act. */

import { describeActor } from "../../facts/text.ts";
import type { Database } from "../../store/database.ts";
import { counted } from "../../text/numbers.ts";
import { listOf, plain } from "../../text/plain.ts";
import { iso } from "../../text/time.ts";
import { describeSpending, troubleOf, whoActs } from "../card.ts";
import type { Logged } from "../chain.ts";
import { isRunning } from "../claims.ts";
import { howToSettle, isForked } from "../forks.ts";
import { currentStage, isOver, type Status, type Totals } from "../task.ts";
import { type Forest, type ForestPayload, isAtGate, planOf, tasksOf, tipsOf } from "./forest.ts";
import { forestQuestion } from "./gate.ts";
import { forestStatus, loadMembers, type Member, membersOf } from "./members.ts";
import { mermaidOf } from "./mermaid.ts";

export interface ForestCard {
  readonly forest: Forest;
  readonly status: Status;
  readonly members: readonly Member[];
  /** The id of the forest itself or of a task of its, if that has a fork. */
  readonly fork?: string;
}

export function forkIn(store: string, forest: Forest): string | undefined {
  return [forest.id, ...tasksOf(forest)].find((each) => isForked(store, each));
}

export function forestCardOf(database: Database, store: string, forest: Forest): ForestCard {
  const members = membersOf(forest, loadMembers(database, forest), ({ id }) => isRunning(store, id));
  const fork = forkIn(store, forest);
  return {
    forest,
    members,
    fork,
    status: fork ? "waiting" : forestStatus(forest, members, isRunning(store, forest.id)),
  };
}

function spentOn(members: readonly Member[]): Totals {
  const sum = (key: keyof Totals) => members.reduce((total, { task }) => total + (task?.total[key] ?? 0), 0);
  return { attempts: sum("attempts"), time: sum("time"), cost: sum("cost"), tokens: sum("tokens") };
}

function actionFor({ forest, status, fork }: ForestCard): string | undefined {
  if (fork) return howToSettle(fork);

  const { id, file, branch, proposal } = forest;
  const run = `\`holdstrue run ${id}\``;
  if (isAtGate(forest))
    return `Read \`holdstrue gate show ${id}\`. Then \`holdstrue gate approve ${id}\`, \`holdstrue gate reject ${id} --reason TEXT\`, or edit ${file}.`;
  if (status === "waiting" && proposal)
    return `The plan was rejected. Edit ${file}${proposal.draft ? ", or leave that to the planner," : ""} and ${run}.`;

  const actions: Partial<Record<Status, string>> = {
    ready: `Run ${run}.`,
    waiting: `Settle what waits, then run ${run}.`,
    failed: `\`holdstrue run ${id} --retry\` gives failed tasks more attempts. A cancelled one begins anew if you change its entry in ${file}.`,
    done: `Your branch is as it was. \`git merge ${branch}\` takes the work.`,
  };
  return actions[status];
}

function noteOn({ task, status, blockers, useCase }: Member, { joined }: Forest): string {
  if (!task) {
    const needed = useCase.needs.filter((name) => !joined.has(name));
    return status === "blocked" ? `by ${listOf(blockers)}` : needed.length > 0 ? `needs ${listOf(needed)}` : "";
  }
  if (isOver(task)) return "";
  if (task.gate) return `at the gate "${task.gate.stage}": \`holdstrue gate show ${task.id}\``;

  const trouble = troubleOf(task);
  const place = `at ${currentStage(task)?.name ?? "delivery"}`;
  return trouble ? `${place}; ${trouble.type}: ${plain(trouble.cause, 200)}` : place;
}

function tallyOf(members: readonly Member[]): string {
  const done = members.filter(({ status }) => status === "done");
  return `${done.length} of ${counted(members.length, "task")} joined`;
}

export function forestCardData(card: ForestCard) {
  const { forest, status, members } = card;
  const { id, file, branch, base = null, events } = forest;
  return {
    id,
    title: planOf(forest).title,
    status,
    file,
    branch,
    base,
    commit: tipsOf(forest).at(-1) ?? null,
    gate: isAtGate(forest) ? { stage: "plan", question: forestQuestion(forest) } : null,
    tasks: members.map((member) => memberData(member, forest)),
    joined: [...forest.joined.keys()],
    action: actionFor(card) ?? null,
    spent: spentOn(members),
    mermaid: graphOf(card).join("\n"),
    createdAt: iso(events[0]?.at ?? 0),
    updatedAt: iso(events.at(-1)?.at ?? 0),
  };
}

function memberData({ useCase, task, status, blockers }: Member, { joined }: Forest) {
  const { name, title, needs, contracts } = useCase;
  const trouble = task && troubleOf(task);
  return {
    name,
    id: task?.id ?? null,
    title,
    status,
    stage: (task && !isOver(task) && currentStage(task)?.name) || null,
    needs,
    contracts,
    blockedBy: blockers,
    blocker: trouble ? { type: trouble.type, stage: trouble.stage, cause: trouble.cause } : null,
    action: task && /^(waiting|failed)$/.test(status) ? whoActs({ task, status: "waiting" }).action : null,
    commit: joined.get(name) ?? null,
  };
}

export function graphOf({ forest, members }: ForestCard): string[] {
  const statuses = new Map(members.map(({ useCase, status }) => [useCase.name, status]));
  return mermaidOf(planOf(forest), forest.base === undefined ? undefined : statuses);
}

export function forestCardLines(card: ForestCard): string[] {
  const { forest, status, members } = card;
  const spent = spentOn(members);
  const width = Math.max(...members.map(({ useCase }) => useCase.name.length));
  const table = members.map((member) => {
    const cells = [member.useCase.name.padEnd(width), (member.task?.id ?? "").padEnd(8), member.status.padEnd(9)];
    return `    ${[...cells, noteOn(member, forest)].join("  ")}`.trimEnd();
  });
  const row = (key: string, value: string | false | undefined) => (value ? [`  ${key.padEnd(8)}  ${value}`] : []);
  return [
    `${forest.id}  ${planOf(forest).title}`,
    ...row("status", `${status}; ${tallyOf(members)}`),
    ...row("file", forest.file),
    ...row("gate", isAtGate(forest) && forestQuestion(forest)),
    ...(forest.base === undefined ? [] : [...row("branch", forest.branch), "  tasks", ...table]),
    ...row("spent", spent.attempts > 0 && `${counted(spent.attempts, "attempt")}, ${describeSpending(spent)}`),
    ...row("next", actionFor(card)),
  ];
}

export function forestCardLine({ forest, status, members }: ForestCard): string {
  return `${forest.id} "${plain(planOf(forest).title)}": ${status}; a forest, ${tallyOf(members)}`;
}

export function describeForestEvent({ actor, payload }: Logged<ForestPayload>): string[] {
  const by = actor.kind === "runner" ? "" : ` by ${describeActor(actor)}`;
  switch (payload.type) {
    case "created":
      return [`created${by}, from ${payload.file}`];
    case "planned":
      return [`a plan of ${counted(payload.plan.tasks.length, "task")}${payload.draft ? ", by the planner" : ""}`];
    case "approved":
      return [`the plan: approved${by}`];
    case "rejected":
      return [`the plan: rejected${by}: ${plain(payload.reason, 1000)}`];
    case "started":
      return [`run started${by}`];
    case "begun":
      return [`${payload.name}: begun as ${payload.task}`];
    case "joined":
      return [`${payload.name}: joined as ${payload.commit.slice(0, 9)}`];
    case "rewound":
      return [`a fork was settled${by}: it goes on from event ${payload.to}`];
    case "cancelled":
      return [`cancelled${by}${payload.reason ? `: ${payload.reason}` : ""}`];
  }
}
