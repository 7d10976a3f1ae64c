/** All that a model or a person reads about facts. A claim is shown whole or not at all. */
import { counted } from "../text/numbers.ts";
import { listOf, plain, TAG, withoutControls } from "../text/plain.ts";
import { iso } from "../text/time.ts";
import type { Actor, Evidence } from "./fact.ts";
import { placeOf } from "./lines.ts";
import type { SubjectAnswer } from "./query.ts";
import { isLive, type Judged, type Tested } from "./state.ts";

export function describeActor(actor: Actor): string {
  if (actor.kind === "unidentified") return "an unidentified agent";
  if (actor.kind === "person") return plain(actor.name);
  return plain(`${actor.host} ${actor.session.slice(0, 8)}${actor.agent && `/${actor.agent.slice(-4)}`}`);
}

export function describeTime(time: number): string {
  return `${iso(time).slice(0, 16).replace("T", " ")} UTC`;
}

/** As it would be cited today. */
export function referenceTo(evidence: Evidence, tested: Tested | undefined): string {
  switch (evidence.kind) {
    case "lines": {
      const now = tested?.status === "current" ? tested : evidence;
      return placeOf(now.path ?? evidence.path, now.range);
    }
    case "spec":
      return `spec:${evidence.path}`;
    case "commit":
      return `commit:${evidence.commit.slice(0, 9)}`;
    case "person":
      return `the word of ${evidence.name}`;
    default:
      return `${evidence.kind}:${evidence.name}`;
  }
}

function evidenceOf({ fact, tested, from }: Judged): string {
  const bases = from.flatMap(({ type, target }) => (type === "depends_on" ? `fact:${target}` : []));
  const all = [...fact.evidence.map((each, index) => referenceTo(each, tested[index])), ...bases];
  return listOf(all, 8) || "no evidence";
}

/** Further lines are indented, so that none can pass for one of ours. */
function quotedClaim({ fact }: Judged): string {
  return `"${withoutControls(fact.claim).replace(/[\n\u2028\u2029]/g, "\n    ")}"`;
}

function standingOf({ state, fact }: Judged): string {
  if (fact.review && state === "current") return "review finding, untouched";
  if (fact.review && state === "stale") return "review finding, changed since";
  return state === "current" ? "current, not verified" : state === "temporary" ? "temporary, not verified" : state;
}

export function factLine(judged: Judged): string {
  const { subject, id } = judged.fact;
  return `${plain(subject, 300)}: ${quotedClaim(judged)} (${standingOf(judged)}; ${evidenceOf(judged)}; ${id})`;
}

/** For a fact that does not hold. Its claim is left out, so that nobody goes on believing it. */
export function doubtLine({ fact, state, reason = "" }: Judged): string {
  return `${plain(fact.subject, 300)} (${fact.id}) is ${state}: ${plain(reason, 240)}`;
}

export function provenanceOf({ fact, confirmedBy, from, state }: Judged): string {
  const overrides = from.filter(({ type }) => type === "overrides");
  return [
    `${fact.review ? "imported" : "recorded"} by ${describeActor(fact.creator)} on ${describeTime(fact.createdAt)}${fact.commit ? ` at ${fact.commit.slice(0, 9)}` : ""}`,
    fact.review ? `found by ${plain(fact.review.author ?? "a review")}` : `confidence ${fact.confidence}`,
    ...(confirmedBy && state === "verified"
      ? [`validated by ${describeActor(confirmedBy.by)} on ${describeTime(confirmedBy.at)}`]
      : []),
    ...overrides.map(({ target, by, at }) => `${describeActor(by)} overrode ${target} with it on ${describeTime(at)}`),
  ].join("; ");
}

export function howToVerify({ fact, tested }: Judged): string {
  const failing = fact.evidence.filter((_, index) => tested[index]?.status !== "current");
  if (tested.some((each) => each.status === "unknown" && each.reason.includes(" failed: ")))
    return `Mend the probe or what it reads, then run \`holdstrue fact verify ${fact.id}\`.`;
  if (failing.length > 0 && failing.every(({ kind }) => kind === "check" || kind === "probe"))
    return `Run \`holdstrue fact verify ${fact.id}\`. If it stays so, record what holds now with --overrides ${fact.id}.`;
  return `Look again. If it still holds, run \`holdstrue fact verify ${fact.id} --evidence PATH:A-B\`; if not, record what does with --overrides ${fact.id}.`;
}

export function describeFact(judged: Judged): string[] {
  if (isLive(judged)) return [factLine(judged)];
  if (judged.state === "archived") return [doubtLine(judged)];
  return [doubtLine(judged), ...judged.tested.flatMap(describeChange), `  ${howToVerify(judged)}`];
}

const MAX_CHANGED_LINES = 6;

function describeChange(tested: Tested): string[] {
  const { place = "", was, now } = (tested.status !== "current" && tested.change) || {};
  if (!was || !now) return [];

  const marked = (sign: string, lines: readonly string[], other: readonly string[]) => {
    const own = lines.filter((line) => !other.includes(line));
    const more = own.length - MAX_CHANGED_LINES;
    const shown = own.slice(0, MAX_CHANGED_LINES).map((line) => `    ${sign} ${plain(line, 200)}`);
    return more > 0 ? [...shown, `    and ${counted(more, "more line")}`] : shown;
  };
  return [`  ${plain(place, 240)}`, ...marked("-", was, now), ...marked("+", now, was)];
}

export function withheldLine({ fact, state }: Judged): string {
  return `Mind that ${fact.id}, which bears on this, is left out as it is ${isLive({ state }) ? "not verified, or not in the window" : state}.`;
}

const MAX_DOUBTS = 5;

export function describeAnswer(answer: SubjectAnswer): string[] {
  const { subject, fact, refinements, context, withheld, conflicts, stale, unknown } = answer;
  const withProvenance = (judged: Judged) => [factLine(judged), `  ${provenanceOf(judged)}`];
  if (fact)
    return [
      ...withProvenance(fact),
      ...refinements.map((each) => `Refined by ${factLine(each)}`),
      ...context.map((each) => `In the context of ${factLine(each)}`),
      ...withheld.map(withheldLine),
    ];
  if (conflicts.length > 0)
    return [
      `These facts about ${plain(subject)} conflict. Find out which holds, and let it override the others; overriding a verified one needs a validation.`,
      ...conflicts.flatMap(withProvenance),
    ];

  const doubts = [...unknown, ...stale];
  const more = doubts.length > MAX_DOUBTS ? [`and ${doubts.length - MAX_DOUBTS} older ones`] : [];
  const shown = doubts.slice(0, MAX_DOUBTS).flatMap(describeFact);
  return [`No usable fact about ${plain(subject)}.`, ...shown, ...more];
}

const MAX_MENTIONED_CLAIM = 400;

export function mention(judged: Judged): string {
  const { subject, id, claim } = judged.fact;
  const line =
    claim.length <= MAX_MENTIONED_CLAIM
      ? factLine(judged)
      : `${plain(subject)} (${id}), which is too long to show here`;
  return `${TAG} A recorded fact rests on these lines. ${line}`;
}

export function lossNotice(judged: Judged): string {
  return `${TAG} The fact ${doubtLine(judged)}. Do not rely on it without looking again.`;
}
