/** A forest's log, and what it comes to. Each of its tasks has a log of its own. */
import type { Database } from "../../store/database.ts";
import {
  canonical,
  damaged,
  type EventActor,
  eventsAfter,
  eventsThatCount,
  extend,
  type Logged,
  settledMeanwhile,
  type Typed,
  tooNew,
} from "../chain.ts";
import type * as schema from "../event-schema.ts";
import { FOREST_FORMAT } from "../events.ts";
import type { Infer } from "../infer.ts";
import type { ForestPlan, UseCase } from "./plan.ts";

type Origin = Infer<typeof schema.origin>;

/** A plan that waits for a person. */
export type Proposal = Infer<typeof schema.proposal>;

export type ForestPayload = Infer<typeof schema.forestEvent>;

export interface Forest extends Origin {
  readonly id: string;
  readonly events: Logged<ForestPayload>[];
  /** The plan that a person last approved. Only this one runs. */
  approved?: ForestPlan;
  /** A later one, with the number of its event, and the reason if it was rejected. */
  proposal?: Proposal & { readonly number: number; readonly rejection?: string };
  /** Why plans were rejected since the last approval, the oldest first. */
  objections: string[];
  agents: Readonly<Record<string, string>>;
  base?: string;
  /** By name, the latest task that was begun for a use case, and the use case as it then was. */
  readonly begun: Map<string, { readonly task: string; readonly as?: UseCase }>;
  /** By name and in order, the integration branch's commit after each task joined it. */
  readonly joined: Map<string, string>;
  cancelled: boolean;
}

export function createForest(
  database: Database,
  id: string,
  by: EventActor,
  origin: Origin,
  proposal: Proposal,
): Forest {
  const payloads: ForestPayload[] = [
    { type: "created", format: FOREST_FORMAT, ...origin },
    { type: "planned", ...proposal },
  ];
  database.transaction(() => extend(database, id, undefined, by, payloads));
  return loadForest(database, id);
}

export function loadForest(database: Database, id: string): Forest {
  return foldForest(id, eventsAfter<ForestPayload>(database, id, undefined));
}

export function foldForest(id: string, events: readonly Logged<ForestPayload>[]): Forest {
  const [first, ...rest] = eventsThatCount(events);
  if (!first) throw damaged(id, 1);
  if (first.payload.type !== "created" || first.payload.format !== FOREST_FORMAT) throw tooNew(id);

  const { file, branch } = first.payload;
  const blank = { objections: [], agents: {}, begun: new Map(), joined: new Map(), cancelled: false };
  const forest: Forest = { id, file, branch, events: [first], ...blank };
  for (const event of rest) applyToForest(forest, event);
  return { ...forest, events: [...events] };
}

/** The latest task of each use case that has begun. */
export function tasksOf({ begun }: Forest): string[] {
  return [...begun.values()].map(({ task }) => task);
}

/** Every task that a log has begun, those too that were replaced or given up. */
export function tasksBegunIn(events: readonly { readonly payload: Typed }[]): string[] {
  return events.flatMap(({ payload }) => (payload.type === "begun" && "task" in payload ? String(payload.task) : []));
}

export function refreshForest(database: Database, forest: Forest): void {
  for (const event of eventsAfter<ForestPayload>(database, forest.id, forest.events.at(-1)))
    applyToForest(forest, event);
}

type Decision = () => readonly ForestPayload[];

/** As a task's `append`. */
export function appendToForest(database: Database, forest: Forest, by: EventActor, decide: Decision): void {
  database.transaction(() => extendForest(database, forest, by, decide));
  refreshForest(database, forest);
}

/** The same inside another log's transaction. The caller refreshes the forest once that has ended. */
export function extendForest(database: Database, forest: Forest, by: EventActor, decide: Decision): void {
  refreshForest(database, forest);
  extend(database, forest.id, forest.events.at(-1), by, decide());
}

export function applyToForest(forest: Forest, event: Logged<ForestPayload>): void {
  const { payload, number } = event;
  forest.events.push(event);
  switch (payload.type) {
    case "planned":
      forest.proposal = isSame(payload.plan, forest.approved) ? undefined : { ...payload, number };
      break;
    case "approved":
      forest.approved = forest.proposal?.plan;
      forest.proposal = undefined;
      forest.objections = [];
      break;
    case "rejected":
      forest.proposal &&= { ...forest.proposal, rejection: payload.reason };
      forest.objections.push(payload.reason);
      break;
    case "started":
      forest.base ??= payload.base;
      forest.agents = payload.agents;
      break;
    case "begun":
      forest.begun.set(payload.name, { task: payload.task, as: useCaseOf(forest.approved, payload.name) });
      break;
    case "joined":
      forest.joined.set(payload.name, payload.commit);
      break;
    case "cancelled":
      forest.cancelled = true;
      break;
    case "rewound":
      throw settledMeanwhile(forest.id);
    default:
      throw tooNew(forest.id);
  }
}

export function isSame(one: object | undefined, other: object | undefined): boolean {
  return one !== undefined && other !== undefined && canonical(one) === canonical(other);
}

export function useCaseOf(plan: ForestPlan | undefined, name: string): UseCase | undefined {
  return plan?.tasks.find((task) => task.name === name);
}

/** The latest, whether or not it is approved. */
export function planOf({ id, proposal, approved }: Forest): ForestPlan {
  const plan = proposal?.plan ?? approved;
  if (!plan) throw damaged(id, 2);
  return plan;
}

export function isAtGate({ proposal, cancelled }: Forest): boolean {
  return proposal !== undefined && proposal.rejection === undefined && !cancelled;
}

/** Each commit that the integration branch has been at, the oldest first. */
export function tipsOf({ base, joined }: Forest): string[] {
  return base === undefined ? [] : [base, ...joined.values()];
}
