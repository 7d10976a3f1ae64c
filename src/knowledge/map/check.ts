/** Whether the map still matches the project. It only reads. */

import type { Path } from "../../config/yaml.ts";
import { decode } from "../../text/decode.ts";
import { plain, quote } from "../../text/plain.ts";
import { type Kept, KNOWLEDGE_FILE, parseKnowledge } from "../root.ts";
import { AGENTS_FILE, blockLines, withBlock } from "./block.ts";
import { brokenLinks } from "./links.ts";
import type { ProjectListing } from "./listing.ts";
import { lacksSymbol } from "./symbols.ts";
import { blockText } from "./text.ts";

export interface MapProblem {
  readonly kind: "missing" | "symbol" | "link" | "block" | "size";
  readonly file: string;
  readonly line: number;
  readonly message: string;
}

/** The two files as they are saved. Each is undefined if it is not there. */
export interface MapFiles {
  readonly knowledge?: Buffer;
  readonly agents?: Buffer;
  /** The folder that AGENTS.md is really in, which is another than "" if it is a link. */
  readonly agentsFolder: string;
}

export async function checkMap(
  files: ProjectListing,
  { knowledge, agents, agentsFolder }: MapFiles,
): Promise<MapProblem[]> {
  const kept = parseKnowledge(knowledge ?? Buffer.alloc(0));
  const absent = (file: string): MapProblem[] => [
    { kind: "missing", file, line: 1, message: "there is no such file. Run `holdstrue map`, and commit it." },
  ];
  const byLine = (problems: MapProblem[]) => problems.sort((a, b) => a.line - b.line);

  return [
    ...(knowledge ? byLine(await checkEntries(files, kept)) : absent(KNOWLEDGE_FILE)),
    ...(agents ? byLine(checkAgents(files, kept, agents, agentsFolder)) : absent(AGENTS_FILE)),
  ];
}

async function checkEntries(files: ProjectListing, kept: Kept): Promise<MapProblem[]> {
  const problems: MapProblem[] = [];
  const report = (kind: MapProblem["kind"], keys: Path, cause: string) =>
    problems.push({
      kind,
      file: KNOWLEDGE_FILE,
      line: kept.lineOf(keys),
      message: `${cause} Correct it, or delete it.`,
    });
  const isThere = (owner: string, keys: Path, path: string) => {
    const isMissing = files.isMissing(path);
    if (isMissing) report("missing", keys, `${owner} names ${plain(path)}, which is not there.`);
    return !isMissing;
  };

  for (const { name, folders } of kept.services)
    for (const [index, folder] of folders.entries())
      isThere(`the service ${quote(name)}`, ["services", name, "folders", index], folder);

  for (const { name, entries } of kept.useCases)
    for (const [index, { path, symbol }] of entries.entries()) {
      const owner = `the use case ${quote(name)}`;
      const keys = ["use_cases", name, "entries", index];
      if (isThere(owner, keys, path) && symbol !== undefined && (await lacksSymbol(files, path, symbol)))
        report("symbol", keys, `${owner} starts at ${plain(symbol)}, which ${plain(path)} does not define.`);
    }

  for (const [index, { kind, path }] of kept.contracts.entries())
    isThere(`the ${kind} contract`, ["contracts", index, "path"], path);
  return problems;
}

function checkAgents(files: ProjectListing, kept: Kept, bytes: Buffer, folder: string): MapProblem[] {
  const text = decode(bytes);
  const block = blockLines(text);
  const problem = (kind: MapProblem["kind"], line: number, message: string) => ({
    kind,
    file: AGENTS_FILE,
    line,
    message,
  });

  const isCurrent = block && withBlock(bytes, blockText(files, kept)).equals(bytes);
  const state = block ? "is out of date" : "is missing";
  const own = text
    .split("\n")
    .map((line, index) => ({ line: index + 1, length: line.trim().length }))
    .filter(({ line, length }) => length > 0 && !(block && block.first <= line && line <= block.last));
  const excess = excessOf(own, kept.limits);

  return [
    ...(isCurrent ? [] : [problem("block", block?.first ?? 1, `holdstrue's block ${state}. Run \`holdstrue map\`.`)]),
    ...brokenLinks(files, text, ["", folder]).map(({ line, cause }) => problem("link", line, cause)),
    ...(excess ? [problem("size", excess.line, excess.cause)] : []),
  ];
}

/** Names the line on which the limit is passed. */
function excessOf(lines: readonly { line: number; length: number }[], limits: Kept["limits"]) {
  let characters = 0;
  const last = lines.filter(({ length }, index) => {
    characters += length;
    return index >= limits.lines || characters > limits.characters;
  })[0];
  if (!last) return undefined;

  const [unit, size] =
    lines.length > limits.lines ? (["lines", lines.length] as const) : (["characters", characters] as const);
  const cause = `this has grown from a map into a manual: ${size} ${unit} of text, where the limit is ${limits[unit]}.`;
  const advice = `Move the detail to pages that it links to, or raise agents_md.max_${unit} in ${KNOWLEDGE_FILE}.`;
  return { line: last.line, cause: `${cause} ${advice}` };
}
