/** Two devices have added to one log. Says whether one's events still make sense after the other's. */

import type { EventActor, Logged, Typed } from "../tasks/chain.ts";
import type { Correction, Payload, TaskEvent } from "../tasks/events.ts";
import { apply, foldTask } from "../tasks/fold.ts";
import { applyToForest, type Forest, type ForestPayload, foldForest, isSame, tipsOf } from "../tasks/forest/forest.ts";
import { isOver, type Task } from "../tasks/task.ts";
import { orUndefined } from "../text/errors.ts";
import { amendmentOf } from "./correction.ts";

/** An event that has yet to get its place in a log. */
export type UnplacedEvent<Kind extends Typed = Typed> = Pick<Logged<Kind>, "at" | "actor" | "payload">;

/** Both logs are whole, and begin with `common` events alike. */
export interface Divergence<Kind> {
  readonly id: string;
  readonly ours: readonly Logged<Kind>[];
  readonly theirs: readonly Logged<Kind>[];
  readonly common: number;
}

/** What an event becomes after theirs: itself, another or nothing. Undefined if it makes no sense there. */
type Rule<State, Kind> = (payload: Kind, before: State, now: State) => Kind[] | undefined;

function replay<State, Kind extends Typed>(
  { id, ours, theirs, common }: Divergence<Kind>,
  fold: (id: string, events: readonly Logged<Kind>[]) => State,
  take: (state: State, event: Logged<Kind>) => void,
  rule: Rule<State, Kind>,
): { entries: UnplacedEvent<Kind>[]; state: State } | undefined {
  if ([...ours.slice(common), ...theirs.slice(common)].some(({ payload }) => payload.type === "rewound"))
    return undefined;

  const before = fold(id, ours.slice(0, common));
  const now = fold(id, theirs);
  const entries: UnplacedEvent<Kind>[] = [];
  for (const event of ours.slice(common)) {
    const payloads = rule(event.payload, before, now);
    if (!payloads) return undefined;

    take(before, event);
    for (const payload of payloads) {
      entries.push({ at: event.at, actor: event.actor, payload });
      take(now, { ...event, payload });
    }
  }
  return { entries, state: now };
}

const COMPATIBLE_WITH_WORK: readonly Payload["type"][] = ["started", "amended", "approved", "cancelled"];

const isWork = ({ actor }: TaskEvent) => actor.kind === "runner";

/** The events to add to theirs, or undefined for a fork. Work goes only on top of a person's decisions, never of other work. */
export function reapplyToTask(divergence: Divergence<Payload>): UnplacedEvent[] | undefined {
  const ours = divergence.ours.slice(divergence.common);
  const theirs = divergence.theirs.slice(divergence.common).map(({ payload }) => payload);
  const hasWorked = ours.some(isWork);
  if (hasWorked && !theirs.every(({ type }) => COMPATIBLE_WITH_WORK.includes(type))) return undefined;

  const replayed = replay(divergence, foldTask, apply, afterTheirs);
  if (!replayed || !hasWorked) return replayed?.entries;

  // Our work knew nothing of their corrections, so each must reopen what it would have.
  const corrections = theirs.filter((payload) => payload.type === "amended");
  if (corrections.length > 0 && replayed.state.delivery) return undefined;

  const actor: EventActor = { kind: "runner" };
  const again = corrections.map(({ set }) => {
    const { reopens, first } = amendmentOf({ ...replayed.state, constraints: {} }, set);
    const latest = Object.keys(set).map((key) => [key, replayed.state.constraints[key] ?? ""]);
    const payload: Payload = { type: "reapplied", set: Object.fromEntries(latest), reopens, first };
    return { at: Date.now(), actor, payload };
  });
  return [...replayed.entries, ...again];
}

const NO_CHANGE: Correction = { set: {}, reopens: [], first: [] };

const afterTheirs: Rule<Task, Payload> = (payload, before, now) => {
  const isOpenGate = isSame(before.gate && { ...before.gate, number: 0 }, now.gate && { ...now.gate, number: 0 });
  switch (payload.type) {
    case "started":
      return isOver(now) ? [] : [payload];
    case "cancelled":
      if (now.cancelled) return [];
      return now.delivery ? undefined : [payload];
    case "amended": {
      const isDisputed = Object.entries(payload.set).some(
        ([key, value]) => ![before.constraints[key], value].includes(now.constraints[key]),
      );
      if (isOver(now) || isDisputed) return undefined;
      return [{ ...payload, ...(orUndefined(() => amendmentOf(now, payload.set)) ?? NO_CHANGE) }];
    }
    case "approved": {
      if (isOpenGate) return [payload];

      // They may have given the very same approval.
      const given = now.approvals.get(payload.stage);
      const isAlike = given && given.gate.tree === before.gate?.tree && given.option?.id === payload.option?.id;
      return isAlike && isSame(given.gate, before.gate) ? [] : undefined;
    }
    case "rejected":
      return isOpenGate ? [payload] : undefined;
    case "asked":
      return now.cancelled ? [] : [payload];
    case "delivered":
      return isOver(now) ? undefined : [payload];
    default:
      return now.delivery ? undefined : [payload];
  }
};

export function reapplyToForest(divergence: Divergence<ForestPayload>): UnplacedEvent[] | undefined {
  return replay(divergence, foldForest, applyToForest, afterTheirPlans)?.entries;
}

const afterTheirPlans: Rule<Forest, ForestPayload> = (payload, before, now) => {
  const agree = (part: (forest: Forest) => unknown) => isSame([part(before)], [part(now)]);
  const provided = (...conditions: boolean[]) => (conditions.every(Boolean) && !now.cancelled ? [payload] : undefined);
  const isSameGate = agree(({ proposal }) => [proposal?.plan, proposal?.rejection]);
  switch (payload.type) {
    case "started":
      return now.cancelled ? [] : [payload];
    case "cancelled":
      return now.cancelled ? [] : [payload];
    case "planned":
      if (isSame(payload.plan, now.proposal?.plan ?? now.approved)) return [];
      return provided(
        isSameGate,
        agree(({ begun, approved }) => [[...begun], approved]),
      );
    case "approved":
      return !now.proposal && isSame(before.proposal?.plan, now.approved) ? [] : provided(isSameGate);
    case "rejected":
      return provided(isSameGate);
    case "begun":
      return provided(agree(({ approved, base, begun }) => [approved, base, begun.get(payload.name)]));
    case "joined":
      return provided(agree((forest) => [tipsOf(forest), forest.begun.get(payload.name)]));
    default:
      return undefined;
  }
};
