/** Leads a task's checks and agents to its own worktree, where the user's shell would lead them to another checkout. */
import { delimiter, dirname, join } from "node:path";
import { isWithin } from "../../basis/paths.ts";
import { snapshot, unique } from "../../evidence/project/files.ts";
import { trace } from "../../evidence/project/trace.ts";
import { linkedPackages } from "../../evidence/used/packages.ts";
import { programsOf, pythonPackages } from "../../evidence/used/programs.ts";
import type { Task } from "../../tasks/task.ts";
import { filesOnDisk } from "../../tree/content.ts";
import { isEnvironment } from "../../tree/folders.ts";
import type { Repo } from "../../tree/repo.ts";
import type { Scan } from "../../tree/scan.ts";
import { pythonSources } from "../../tree/scratch/copy.ts";
import { statOf } from "../../workspace/files.ts";
import { findWorktree } from "../../workspace/repository.ts";

/** The same place in the task's worktree, if a path lies among the listed files of another checkout of the repository. */
export function ownPlaceFor({ worktree }: Repo, present: Scan, path: string): string | undefined {
  const other = path.startsWith("/") && statOf(path) ? findWorktree(path) : undefined;
  if (other?.commonDir !== worktree.commonDir || other.root === worktree.root) return undefined;

  const inside = path.slice(other.root.length + 1).replace(/\/$/, "");
  return inside === "" || present.some((each) => isWithin(each, inside)) ? join(worktree.root, inside) : undefined;
}

export function variablesFor(repo: Repo, { vetted }: Pick<Task, "vetted">, present: Scan): Record<string, string> {
  const { root } = repo.worktree;
  const entriesOf = (name: string) => process.env[name]?.split(delimiter).filter(Boolean) ?? [];
  const led = (name: string) => entriesOf(name).map((path) => ownPlaceFor(repo, present, path) ?? path);
  const environment = [".venv", "venv"].map((name) => join(root, name)).find(isEnvironment);
  const editable = environment ? [] : editableFolders(repo).flatMap((path) => ownPlaceFor(repo, present, path) ?? []);

  const paths = {
    PATH: [...(environment ? [join(environment, "bin")] : []), ...led("PATH")],
    NODE_PATH: led("NODE_PATH"),
    PYTHONPATH: unique([
      ...editable,
      ...(vetted?.needsOwnPath ? pythonSources(root, present) : []),
      ...led("PYTHONPATH"),
    ]),
  };
  const changed = Object.entries(paths).filter(([name, entries]) => entries.join() !== entriesOf(name).join());
  return {
    ...Object.fromEntries(changed.map(([name, entries]) => [name, entries.join(delimiter)])),
    ...(environment && { VIRTUAL_ENV: environment }),
  };
}

/** Where the editable installs lead that the checks' Python has. */
function editableFolders(repo: Repo): string[] {
  const { root } = repo.worktree;
  const files = snapshot(filesOnDisk(root));
  const calls = repo.config.checks.flatMap((check) => trace(check, files).steps);
  const programs = programsOf(repo, calls);
  // The check may start it from a script that we cannot follow.
  const active = process.env.VIRTUAL_ENV && join(process.env.VIRTUAL_ENV, "bin", "python");
  const found = active ? [{ name: "python", found: active, file: active, stamp: "" }] : [];
  const linked = pythonPackages(repo, calls, [...programs, ...found]).flatMap((folder) => linkedPackages(root, folder));
  return linked.map((path) => (path.endsWith(".py") || statOf(`${path}/__init__.py`) ? dirname(path) : path));
}
