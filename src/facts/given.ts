import { digest } from "../basis/digest.ts";
import type { EvidenceStore } from "../store/evidence-store.ts";

export interface ContextName {
  readonly host: string;
  readonly session: string;
  readonly agent: string;
}

/** The facts that one context relies on, or is about to edit the lines of. */
export interface Given {
  readonly version: 1;
  readonly facts: readonly GivenFact[];
  /** The stamp of the facts' database when they were last judged. */
  readonly stamp: string;
}

export interface GivenFact {
  readonly id: string;
  /** Whether it has been shown the claim, and whether it has been told that the fact no longer holds. */
  readonly shown: boolean;
  readonly lost: boolean;
  /** While these files keep their stamps, a tool call is no reason to judge the fact again. */
  readonly stamps: readonly (readonly [file: string, stamp: string])[];
}

const FOLDER = "given";
const MAX_FACTS = 100;
const KEPT_CONTEXTS = 200;

const fileOf = ({ host, session, agent }: ContextName) => `${FOLDER}/${digest(`${host} ${session} ${agent}`)}.json`;

export function givenTo(evidenceStore: EvidenceStore, context: ContextName): Given {
  return evidenceStore.readRecord<Given>(fileOf(context), 1) ?? { version: 1, facts: [], stamp: "" };
}

export function saveGiven(
  evidenceStore: EvidenceStore,
  context: ContextName,
  { facts, stamp }: Omit<Given, "version">,
): void {
  const given: Given = { version: 1, facts: facts.slice(-MAX_FACTS), stamp };
  evidenceStore.writeRecord(fileOf(context), given);
}

/** For a context that starts afresh. */
export function forgetGiven(evidenceStore: EvidenceStore, context: ContextName): void {
  evidenceStore.remove(fileOf(context), ...evidenceStore.latest(FOLDER).slice(KEPT_CONTEXTS));
}
