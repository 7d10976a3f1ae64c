/**
 * Git runs the filters and merge drivers that its config names, and an agent can add one. So ours runs only those
 * that were there when a person last ran `trust`.
 */
import { join } from "node:path";
import { digest } from "../basis/digest.ts";
import { quote } from "../text/plain.ts";
import { gitSettings } from "./git-settings.ts";
import { homeFolder, userFolder } from "./home.ts";
import { readRecord, writeRecord } from "./record.ts";
import type { Worktree } from "./repository.ts";

interface TrustedFilters {
  readonly version: 1;
  readonly drivers: Readonly<Record<string, string>>;
}

/** A submodule goes by the trust of the repository around it. */
export function filterTrustPath(commonDir: string): string {
  const outermost = commonDir.replace(/(?<=\/\.git)\/(worktrees\/[^/]+\/)?modules\/.*/s, "");
  return join(userFolder(homeFolder()), "trusted", `${digest(outermost)}.filters.json`);
}

/** Returns their names, as `filter.NAME` or `merge.NAME`. */
export function trustFilters(worktree: Worktree): string[] {
  const record: TrustedFilters = { version: 1, drivers: gitSettings(worktree).drivers };
  writeRecord(filterTrustPath(worktree.commonDir), record);
  return Object.keys(record.drivers);
}

/** Those that are new or changed since the last `trust`. */
export function untrustedFilters(worktree: Worktree, deadline?: number): string[] {
  const configured = Object.entries(gitSettings(worktree, deadline).drivers);
  if (configured.length === 0) return [];

  const trusted = readRecord<TrustedFilters>(filterTrustPath(worktree.commonDir), 1)?.drivers ?? {};
  return configured.filter(([name, commands]) => trusted[name] !== commands).map(([name]) => name);
}

/** The settings with which git takes a file as it is on the disk, or with `refuse` fails, where it would run one of these. */
export function switchedOff(names: readonly string[], mode: "skip" | "refuse"): string[] {
  return names.flatMap((name) => {
    if (name.includes("=")) throw new Error(`git's config has ${quote(name)}, which nobody has trusted. Remove it.`);
    if (name.startsWith("merge.")) return [`${name}.driver=false`];
    return [`${name}.clean=`, `${name}.smudge=`, `${name}.process=`, `${name}.required=${mode === "refuse"}`];
  });
}
