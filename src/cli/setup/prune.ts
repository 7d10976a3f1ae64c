import { KEPT_MS } from "../../ledger/bounds.ts";
import type { Leftover } from "../../session/leftovers.ts";
import { pruneStore } from "../../setup/prune.ts";
import { counted, formatBytes } from "../../text/numbers.ts";
import { currentWorktree, type Report } from "../terminal/report.ts";

export interface PruneOptions {
  readonly olderThan?: number;
  readonly dryRun?: boolean;
}

const NAMES: Readonly<Record<Leftover["kind"], string>> = {
  temporary: "unfinished files",
  cache: "caches",
  marks: "marks of lost events",
  evidence: "evidence that nothing needs",
  logs: "logs of ended tasks",
};

export function prune({ olderThan = KEPT_MS, dryRun = false }: PruneOptions): Report {
  const { files, ledger, size, problems } = pruneStore(currentWorktree(), olderThan, dryRun);
  const freed = sum([ledger, ...files]);

  const parts: string[] = [];
  if (ledger.sessions + ledger.bytes > 0)
    parts.push(`the ledger: ${counted(ledger.sessions, "session")}, ${formatBytes(ledger.bytes)}`);
  for (const [kind, name] of Object.entries(NAMES)) {
    const those = files.filter((file) => file.kind === kind);
    if (those.length > 0) parts.push(`${name}: ${those.length}, ${formatBytes(sum(those))}`);
  }

  const outcome =
    parts.length > 0 ? `${dryRun ? "It would free" : "Freed"} ${formatBytes(freed)}.` : "Nothing was pruned.";
  return {
    data: { dryRun, ledger, files, freed, size },
    lines: [`${outcome} The store takes ${formatBytes(size)}.`, ...parts.map((part) => `  ${part}`)],
    problem: problems[0],
  };
}

const sum = (parts: readonly { bytes: number }[]) => parts.reduce((total, { bytes }) => total + bytes, 0);
