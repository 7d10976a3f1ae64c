import type { Range } from "../basis/ranges.ts";
import type { FactSettings } from "../config/config.ts";
import { CLOCK_SKEW_MS } from "../workspace/clock.ts";
import { confirms, type Fact, isDismissed, isSameActor, type Link, type Validation } from "./fact.ts";

export const STATES = ["temporary", "current", "verified", "stale", "unknown", "archived"] as const;

export type FactState = (typeof STATES)[number];

/** A fact with all that has been recorded about it since. */
export interface Node {
  readonly fact: Fact;
  readonly from: readonly Link[];
  readonly to: readonly Link[];
  readonly validations: readonly Validation[];
}

/** One piece of evidence, held against the present. */
export type Tested =
  /** For lines, where they are now. */
  | { readonly status: "current"; readonly path?: string; readonly range?: Range }
  | {
      readonly status: "stale" | "unknown";
      readonly reason: string;
      readonly change?: LinesChange;
    };

export const HOLDS: Tested = { status: "current" };
export const stale = (reason: string) => ({ status: "stale", reason }) as const;
export const unknown = (reason: string) => ({ status: "unknown", reason }) as const;

/** A text is null if it may not be shown. */
export interface LinesChange {
  /** Where the lines are today. */
  readonly place: string;
  readonly was: readonly string[] | null;
  readonly now: readonly string[] | null;
}

export interface Judged extends Node {
  readonly state: FactState;
  /** In the order of its evidence. */
  readonly tested: readonly Tested[];
  /** Why it is stale, unknown or archived. */
  readonly reason?: string;
  readonly confirmedBy?: Validation;
  readonly overriddenBy?: string;
  /** An unverified fact that would override it, were it not verified. */
  readonly disputedBy?: string;
  /** Of it and all that override it, directly or not, one in each state that gives a say over older facts. */
  readonly voices: Voices;
}

type Voices = Partial<Record<"verified" | "live" | "unknown", string>>;

export const isLive = ({ state }: Pick<Judged, "state">) =>
  state === "verified" || state === "current" || state === "temporary";

/** The facts on which a fact's state depends: those that it rests on, and those that override it. */
export function inputsOf({ from, to }: Pick<Node, "from" | "to">): string[] {
  return [
    ...from.flatMap(({ type, target }) => (type === "depends_on" ? target : [])),
    ...to.flatMap(({ type, source }) => (type === "overrides" ? source : [])),
  ];
}

const RESOLVED = { state: "archived", reason: "it has been marked as resolved" } as const;

/** A fact's state, given its evidence and the states of its inputs. */
export function judgeFact(
  node: Node,
  tested: readonly Tested[],
  inputs: ReadonlyMap<string, Judged>,
  settings: FactSettings,
  now: number,
): Judged {
  const confirmedBy = standing(node.validations).find((validation) =>
    confirms(validation, node.fact, settings.threshold),
  );
  const bases = node.from.flatMap(({ type, target }) =>
    type === "depends_on" ? [{ id: target, judged: inputs.get(target) }] : [],
  );
  const own = isDismissed(node.fact, node.validations)
    ? RESOLVED
    : ownState(node.fact, tested, bases, confirmedBy, now - node.fact.createdAt, settings.lapse);

  // Links from other devices can name a fact that is not here, or close a circle.
  const overriders = node.to.flatMap(({ type, source }) => (type === "overrides" ? source : []));
  const others: Voices = Object.assign({}, ...overriders.map((id) => inputs.get(id)?.voices ?? { unknown: id }));
  const voice = own.state === "verified" || own.state === "unknown" ? own.state : isLive(own) ? "live" : undefined;
  const voices = voice ? { [voice]: node.fact.id, ...others } : others;
  return { ...node, tested, confirmedBy, voices, ...own, ...overriding(own.state, others) };
}

/** Of each actor's validations, the latest. */
function standing(validations: readonly Validation[]): Validation[] {
  return validations.filter(
    ({ by }, index) => !validations.slice(index + 1).some((later) => isSameActor(later.by, by)),
  );
}

function ownState(
  { evidence }: Fact,
  tested: readonly Tested[],
  bases: readonly { id: string; judged: Judged | undefined }[],
  confirmedBy: Validation | undefined,
  age: number,
  lapse: number,
): Pick<Judged, "state" | "reason"> {
  const doubts = [
    ...tested.flatMap((each) => (each.status === "current" ? [] : [{ state: each.status, reason: each.reason }])),
    ...bases.flatMap(({ id, judged }) => {
      if (judged && isLive(judged)) return [];

      const state = judged?.state ?? "unknown";
      const reason = `it depends on ${id}, which is ${judged?.overriddenBy ? "overridden" : state}`;
      return [{ state: state === "unknown" ? ("unknown" as const) : ("stale" as const), reason }];
    }),
  ];
  const doubt = doubts.find(({ state }) => state === "stale") ?? doubts[0];
  if (doubt) return doubt;

  // A person who validates a fact gives their word for it, and that is evidence.
  const hasWord = confirmedBy?.by.kind === "person";
  const isBare = evidence.length + bases.length === 0 && !hasWord;
  if (isBare && age < -CLOCK_SKEW_MS)
    return { state: "unknown", reason: "it has no evidence, and by this machine's clock it is yet to be recorded" };
  if (isBare && age > lapse) return { state: "archived", reason: "it had no evidence, and has lapsed" };
  if (isBare || (!hasWord && bases.some(({ judged }) => judged?.state === "temporary"))) return { state: "temporary" };
  return { state: confirmedBy ? "verified" : "current" };
}

function overriding(state: FactState, { verified, live, unknown: doubted }: Voices): Partial<Judged> {
  const by = verified ?? (state === "verified" ? undefined : live);
  if (by !== undefined) return { state: "archived", overriddenBy: by, reason: `it is overridden by ${by}` };
  if (doubted !== undefined && isLive({ state }))
    return { state: "unknown", reason: `it is not known whether ${doubted}, which overrides it, holds` };
  return { disputedBy: live };
}
