import { redact } from "../../text/secrets.ts";
import { keyOf, wordsIn } from "../code/names.ts";
import { parseUnit } from "../code/outline.ts";
import type { Definition, Unit } from "../code/unit.ts";
import { guessUnit } from "../code/unparsed.ts";
import { type Declaration, declarationsIn, mayDeclare } from "../trunk/read.ts";

/** All that is kept of one file. */
export interface IndexEntry {
  readonly unit: Unit;
  /** If not, its definitions are guesses and it has no uses. */
  readonly parsed: boolean;
  readonly declarations: readonly Declaration[];
}

export async function entryOf(path: string, text: string): Promise<IndexEntry> {
  const unit = await parseUnit(path, text);
  const declarations = mayDeclare(path) ? declarationsIn(path, text) : [];
  return { unit: unit ?? guessUnit(path, text), parsed: unit !== undefined, declarations };
}

/** How a file has a name: anywhere in its text, as a definition in code, or as a declaration in the trunk. */
export type Presence = "mentioned" | "defined" | "declared";

const PREFIXES: Readonly<Record<Presence, string>> = { mentioned: "m", defined: "d", declared: "t" };

export function tokenOf(name: string, presence: Presence): string {
  return PREFIXES[presence] + keyOf(name);
}

export function namesDefinedIn({ unit }: IndexEntry): string[] {
  const isPassingKey = ({ local, kind, parent }: Definition) =>
    local && kind === "field" && unit.definitions[parent]?.kind === "shape";
  return unit.definitions.flatMap((each) =>
    each.kind === "file" || each.kind === "shape" || isPassingKey(each) ? [] : each.name,
  );
}

/** What a file can be found by. */
export function tokensOf(entry: IndexEntry, text: string): string {
  // Redaction may take a name for a secret, so the names that the code uses are added again.
  const used = entry.unit.terms.flatMap(([operation, label]) =>
    operation === "member" || operation === "global" ? `${label}` : [],
  );
  const defined = namesDefinedIn(entry);
  const tokens = (names: readonly string[], presence: Presence) =>
    [...new Set(names)].map((name) => tokenOf(name, presence)).join(" ");

  return [
    tokens([...wordsIn(redact(text)), ...used, ...defined], "mentioned"),
    tokens([...defined, ...entry.unit.definitions.flatMap(({ storedAs = [] }) => storedAs)], "defined"),
    tokens(
      entry.declarations.map(({ name }) => name),
      "declared",
    ),
  ].join(" ");
}
