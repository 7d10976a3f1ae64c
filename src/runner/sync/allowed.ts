/** What is held back from leaving the machine, and what of that a person has allowed. */
import { join } from "node:path";
import { oneWayDigest } from "../../basis/digest.ts";
import { readRecord, writeRecord } from "../../workspace/record.ts";

/** Something of a log must not leave until a person has acted. The message says what they can do. */
export class Withheld extends Error {}

export interface Objection {
  /** What a person gives to `--allow`: a path, a commit's id or a log's id. */
  readonly name: string;
  /** What is allowed with it. Another secret under the same name is refused anew. */
  readonly value: string;
}

/** Each entry is a name and the digest of a value. */
interface Decisions {
  readonly version: 1;
  readonly refused: readonly (readonly [string, string])[];
  readonly allowed: readonly (readonly [string, string])[];
}

const MAX_REFUSED = 1000;

const pathIn = (store: string) => join(store, "allowed.json");

function read(store: string): Decisions {
  return readRecord<Decisions>(pathIn(store), 1) ?? { version: 1, refused: [], allowed: [] };
}

/** Returns those that no person has allowed, and keeps them for `allow`. */
export function unallowed<Kind extends Objection>(store: string, objections: readonly Kind[]): Kind[] {
  if (objections.length === 0) return [];

  const decisions = read(store);
  const entryOf = ({ name, value }: Objection) => [name, oneWayDigest(value)] as const;
  const allowed = new Set(decisions.allowed.map(String));
  const left = objections.filter((objection) => !allowed.has(String(entryOf(objection))));

  const refused = new Map([...decisions.refused, ...left.map(entryOf)].map((entry) => [String(entry), entry]));
  const next: Decisions = { ...decisions, refused: [...refused.values()].slice(-Math.max(MAX_REFUSED, left.length)) };
  if (left.length > 0) writeRecord(pathIn(store), next);
  return left;
}

/** Allows what has been refused under these names, and so nothing of which the person was not told. */
export function allow(store: string, names: readonly string[]): void {
  const { refused, allowed } = read(store);
  const unknown = names.find((name) => ![...refused, ...allowed].some(([each]) => each === name));
  if (unknown !== undefined)
    throw new Error(`Nothing named ${unknown} was held back here. Run it without --allow, which names what is.`);

  const next: Decisions = {
    version: 1,
    refused: refused.filter(([name]) => !names.includes(name)),
    allowed: [...allowed, ...refused.filter(([name]) => names.includes(name))],
  };
  writeRecord(pathIn(store), next);
}
