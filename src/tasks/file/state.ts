/**
 * A file's `payload`: what its events come to. Files of format 1 are checked against this, so it must not change
 * what it gives for their events.
 */
import type * as z from "zod";
import { fit } from "../../facts/shapes.ts";
import { messageOf } from "../../text/errors.ts";
import { eventsThatCount, type Logged, nounOf, type Typed } from "../chain.ts";
import { DELIVERY } from "../contract.ts";
import { forestEvent, taskEvent } from "../event-schema.ts";
import type { TaskEvent } from "../events.ts";
import { apply, foldTask } from "../fold.ts";
import { type Forest, foldForest, isAtGate, planOf } from "../forest/forest.ts";
import { currentStage, isOver, remaining, type Status, statusOf, type Task } from "../task.ts";
import { Refusal } from "./format.ts";

export interface TaskFileState {
  readonly type: "task" | "forest";
  readonly title: string;
  readonly workflow: string | null;
  readonly status: Status;
  readonly phase: string | null;
  readonly inputsNeeded: readonly Input[];
  readonly pendingActions: readonly string[];
  readonly constraints: Readonly<Record<string, string>>;
  readonly facts: readonly { readonly id: string; readonly subject: string; readonly claim: string }[];
  readonly receipts: readonly { check: string; outcome: string; holds: boolean; tree: string }[];
}

type Input =
  | { readonly kind: "approval"; readonly stage: string; readonly options: readonly string[] }
  | { readonly kind: "remedy"; readonly stage: string; readonly failure: string };

/** The events with their payloads typed, and their state. Throws a `Refusal` unless they are a log that we could write. */
export function interpret(
  id: string,
  events: readonly Logged<unknown>[],
): { events: Logged<Typed>[]; state: TaskFileState } {
  if (nounOf(id) === "forest") {
    const typed = parseEvents(id, events, forestEvent);
    return { events: typed, state: following("its events", () => forestState(foldForest(id, typed))) };
  }

  const typed = parseEvents(id, events, taskEvent);
  const counted = eventsThatCount(typed);
  const task = following("event 1", () => foldTask(id, counted.slice(0, 1)));
  for (const event of counted.slice(1)) following(`event ${event.number}`, () => apply(task, event));
  return { events: typed, state: following("its events", () => taskState(task, counted)) };
}

function parseEvents<Payload extends Typed & { branch?: string; to?: number }>(
  id: string,
  events: readonly Logged<unknown>[],
  schema: z.ZodType<Payload>,
): Logged<Payload>[] {
  return events.map((event) => {
    const { number } = event;
    const fitted = fit(schema, event.payload);
    if ("flaw" in fitted)
      throw new Refusal(
        `event ${number} is malformed: ${fitted.flaw}. If a newer holdstrue wrote it, upgrade holdstrue`,
      );

    const { type, branch = id, to = 0 } = fitted.value;
    if ((type === "created") !== (number === 1))
      throw new Refusal(`event ${number} is "${type}", and a log has "created" first and nowhere else`);
    if (!branch.endsWith(id))
      throw new Refusal(`event ${number} names the branch ${branch}, which is not that of ${id}`);
    if (to >= number) throw new Refusal(`event ${number} rewinds to event ${to}, which is not before it`);
    return { ...event, payload: fitted.value };
  });
}

function following<Result>(place: string, fold: () => Result): Result {
  try {
    return fold();
  } catch (cause) {
    throw new Refusal(`${place} cannot be followed: ${messageOf(cause).replace(/\.( .*)?$/, "")}`, { cause });
  }
}

function taskState(task: Task, events: readonly TaskEvent[]): TaskFileState {
  const { gate, halt, detours } = task;
  const inputs: (Input | undefined)[] = [
    gate && { kind: "approval", stage: gate.stage, options: gate.options.map(({ id }) => id) },
    halt && { kind: "remedy", stage: halt.stage, failure: halt.type },
  ];
  const pending = new Set([...detours, ...remaining(task).map(({ name }) => name), DELIVERY]);
  const facts = events.flatMap(({ payload }) => (payload.type === "returned" ? payload.facts : []));
  return {
    type: "task",
    title: task.request.title,
    workflow: task.contract.name,
    status: statusOf(task, false),
    phase: isOver(task) ? null : (currentStage(task)?.name ?? DELIVERY),
    inputsNeeded: isOver(task) ? [] : inputs.filter((input) => input !== undefined),
    pendingActions: isOver(task) ? [] : [...pending],
    constraints: Object.fromEntries(Object.entries(task.constraints).sort(([one], [other]) => (one < other ? -1 : 1))),
    facts: [...new Map(facts.map(({ id, subject, claim }) => [id, { id, subject, claim }])).values()],
    receipts: [...task.receipts.values()]
      .map(({ check, outcome, holds, tree }) => ({ check, outcome, holds, tree }))
      .sort((one, other) => (one.check < other.check ? -1 : 1)),
  };
}

/** How its tasks fare is in their own logs. */
function forestState(forest: Forest): TaskFileState {
  const { cancelled, proposal, joined } = forest;
  const { title, tasks } = planOf(forest);
  const pending = cancelled ? [] : tasks.map(({ name }) => name).filter((name) => !joined.has(name));
  const workPhase = pending.length > 0 ? "tasks" : null;
  const phase = proposal ? "plan" : workPhase;
  const openStatus = phase ? "ready" : "done";
  const status = isAtGate(forest) ? "waiting" : openStatus;

  return {
    type: "forest",
    title,
    workflow: null,
    status: cancelled ? "cancelled" : status,
    phase: cancelled ? null : phase,
    inputsNeeded: isAtGate(forest) ? [{ kind: "approval", stage: "plan", options: [] }] : [],
    pendingActions: pending,
    constraints: {},
    facts: [],
    receipts: [],
  };
}
