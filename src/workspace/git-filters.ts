/**
 * Git runs the filters, merge drivers and hooks that its config names, and an agent can add one. So ours runs no hook,
 * and only the filters and merge drivers that were there when a person last ran `trust`.
 */
import { readdirSync } from "node:fs";
import { join } from "node:path";
import { digest } from "../basis/digest.ts";
import { orUndefined } from "../text/errors.ts";
import { statOf } from "./files.ts";
import { gitSettings } from "./git-settings.ts";
import { homeFolder, userFolder } from "./home.ts";
import { readRecord, writeRecord } from "./record.ts";
import type { Worktree } from "./repository.ts";

interface TrustedFilters {
  readonly version: 1;
  /** Each with a digest of its commands. A submodule may have other commands under the same name. */
  readonly drivers: readonly (readonly [name: string, commands: string])[];
}

/** A submodule goes by the trust of the repository around it. */
export function filterTrustPath(commonDir: string): string {
  const outermost = commonDir.replace(/(?<=\.git)\/(worktrees\/[^/]+\/)?modules\/.*/s, "");
  return join(userFolder(homeFolder()), "trusted", `${digest(outermost)}.filters.json`);
}

/** Trusts those of every worktree and submodule of the clone. Returns their names, as `filter.NAME` or `merge.NAME`. */
export function trustFilters(worktree: Worktree): string[] {
  const { commonDir } = worktree;
  const gitDirs = [commonDir, ...foldersIn(join(commonDir, "worktrees"))];
  const others = [
    ...gitDirs.filter((gitDir) => statOf(join(gitDir, "config.worktree"))).map((gitDir) => ({ gitDir, commonDir })),
    ...gitDirs
      .flatMap((gitDir) => submodulesIn(join(gitDir, "modules")))
      .map((gitDir) => ({ gitDir, commonDir: gitDir })),
  ];
  // Git cannot be asked in one whose files have gone, and then runs nothing there.
  const ofOthers = others.map(
    (other) => orUndefined(() => gitSettings({ ...other, root: other.gitDir }).drivers) ?? {},
  );

  const drivers = [gitSettings(worktree).drivers, ...ofOthers].flatMap((each) => Object.entries(each));
  const record: TrustedFilters = { version: 1, drivers };
  writeRecord(filterTrustPath(commonDir), record);
  return [...new Set(drivers.map(([name]) => name))];
}

/** The git folders below a `modules` folder. A submodule's name may have slashes. */
function submodulesIn(folder: string): string[] {
  return foldersIn(folder).flatMap((each) =>
    statOf(join(each, "HEAD"))?.isFile() ? [each, ...submodulesIn(join(each, "modules"))] : submodulesIn(each),
  );
}

function foldersIn(folder: string): string[] {
  const entries = orUndefined(() => readdirSync(folder, { withFileTypes: true })) ?? [];
  return entries.filter((entry) => entry.isDirectory()).map(({ name }) => join(folder, name));
}

/** Those that are new or changed since the last `trust`. */
export function untrustedFilters(worktree: Worktree, deadline?: number): string[] {
  return untrustedAmong(gitSettings(worktree, deadline).drivers, worktree);
}

function untrustedAmong(drivers: Readonly<Record<string, string>>, { commonDir }: Worktree): string[] {
  const configured = Object.entries(drivers);
  if (configured.length === 0) return [];

  const record = readRecord<TrustedFilters>(filterTrustPath(commonDir), 1);
  const trusted = new Set(record?.drivers.map(String));
  return configured.filter((driver) => !trusted.has(String(driver))).map(([name]) => name);
}

/**
 * The settings that keep git from running what it may not. Where a file needs such a filter, with `skip` git takes it
 * as it is on the disk, and with `refuse` it fails.
 */
export function switchedOff(worktree: Worktree, mode: "skip" | "refuse", deadline?: number): string[] {
  const { drivers, hooks } = gitSettings(worktree, deadline);
  return [...untrustedAmong(drivers, worktree), ...hooks].flatMap((name) => {
    if (name.startsWith("hook.")) return [`${name}.event=`];
    if (name.startsWith("merge.")) return [`${name}.driver=false`];
    return [`${name}.clean=`, `${name}.smudge=`, `${name}.process=`, `${name}.required=${mode === "refuse"}`];
  });
}
