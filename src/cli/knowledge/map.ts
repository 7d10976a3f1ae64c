import type { Actor } from "../../facts/fact.ts";
import { assertPerson } from "../../hosts/caller.ts";
import { AGENTS_FILE, withBlock } from "../../knowledge/map/block.ts";
import { checkMap } from "../../knowledge/map/check.ts";
import { draft } from "../../knowledge/map/draft.ts";
import { entriesOf, type KnowledgeEntry, NEW_FILE, withConfirmed, withDraft } from "../../knowledge/map/entries.ts";
import { readMapFiles, writeMapFiles } from "../../knowledge/map/files.ts";
import { listingOf } from "../../knowledge/map/listing.ts";
import { blockText } from "../../knowledge/map/text.ts";
import { KNOWLEDGE_FILE, parseKnowledge } from "../../knowledge/root.ts";
import { counted } from "../../text/numbers.ts";
import type { Report } from "../terminal/report.ts";

const NOUNS = { services: "service", use_cases: "use case", contracts: "contract" };

export function update(root: string): Report {
  const files = listingOf(root);
  const before = readMapFiles(root);
  const start = before.knowledge ?? Buffer.from(NEW_FILE);
  const drafted = draft(files, parseKnowledge(start));
  const knowledge = withDraft(start, drafted);
  const agents = withBlock(before.agents ?? Buffer.alloc(0), blockText(files, parseKnowledge(knowledge)));

  const changed = [
    { file: KNOWLEDGE_FILE, bytes: knowledge, old: before.knowledge },
    { file: AGENTS_FILE, bytes: agents, old: before.agents },
  ].filter(({ bytes, old }) => !old?.equals(bytes));
  writeMapFiles(root, changed);

  const added = entriesOf(drafted);
  const written = changed.map(({ file }) => file);
  const ignored = [KNOWLEDGE_FILE, AGENTS_FILE].filter(files.isIgnored);
  return {
    data: { written, added: added.map(entryData), unconfirmed: unconfirmedIn(knowledge) },
    lines: [
      ...(added.length > 0 ? ["Drafted:", ...table(added)] : []),
      written.length > 0 ? `Wrote ${written.join(" and ")}.` : "Nothing is new.",
      ...ignored.map((file) => `Git ignores ${file}, so other clones and CI will not have it.`),
      ...waiting(knowledge),
    ],
  };
}

export function confirm(root: string, names: readonly string[], caller: Actor): Report {
  assertPerson(caller, "confirm a draft");
  const { knowledge } = readMapFiles(root);
  if (!knowledge) throw new Error(`There is no ${KNOWLEDGE_FILE}. Run \`holdstrue map\` first.`);

  const { bytes, confirmed } = withConfirmed(knowledge, names);
  if (confirmed.length > 0) writeMapFiles(root, [{ file: KNOWLEDGE_FILE, bytes }]);
  return {
    data: { confirmed: confirmed.map(entryData), unconfirmed: unconfirmedIn(bytes) },
    lines: [...(confirmed.length > 0 ? ["Confirmed:", ...table(confirmed)] : ["Nothing is new."]), ...waiting(bytes)],
  };
}

export async function check(root: string): Promise<Report> {
  const saved = readMapFiles(root);
  const problems = await checkMap(listingOf(root), saved);
  const knowledge = saved.knowledge ?? Buffer.alloc(0);
  const ok = problems.length === 0;
  return {
    data: { ok, problems, unconfirmed: unconfirmedIn(knowledge) },
    lines: [
      ...problems.map(({ file, line, message }) => `${file}:${line}: ${message}`),
      ...(ok ? ["The map holds.", ...waiting(knowledge)] : [`${counted(problems.length, "problem")}.`]),
    ],
    exitCode: ok ? 0 : 1,
  };
}

const entryData = ({ section, name, detail }: KnowledgeEntry) => ({ section, name, detail });

function unconfirmedIn(knowledge: Buffer): number {
  return entriesOf(parseKnowledge(knowledge)).filter(({ confirmed }) => !confirmed).length;
}

function waiting(knowledge: Buffer): string[] {
  const count = unconfirmedIn(knowledge);
  const next = `Delete what is wrong from ${KNOWLEDGE_FILE}, then run \`holdstrue map --confirm\`.`;
  return count === 0 ? [] : [`${counted(count, "draft")} for a person to confirm. ${next}`];
}

function table(entries: readonly KnowledgeEntry[]): string[] {
  return entries.map(({ section, name, detail }) => `  ${NOUNS[section].padEnd(8)}  ${name}  (${detail})`);
}
