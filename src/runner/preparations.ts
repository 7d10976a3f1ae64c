/** What must have run in a worktree before a stage can: the config's set-up, and the scripts of stages. */
import { cpSync, existsSync } from "node:fs";
import { join } from "node:path";
import { shellQuote } from "../shell/quote.ts";
import type { Stage } from "../tasks/contract.ts";
import type { StageFault } from "../tasks/events.ts";
import { selectorOf } from "../tree/patterns.ts";
import type { Repo } from "../tree/repo.ts";
import { isRebuilt } from "../tree/snapshots/rebuilt.ts";
import { git } from "../workspace/git.ts";
import { mainCheckout } from "../workspace/repository.ts";
import type { Run } from "./context.ts";
import { whileMaking } from "./made.ts";
import { flawInScript } from "./scripts.ts";
import { isSetUp, setUp } from "./setup.ts";

interface Copied {
  readonly version: 1;
  readonly patterns: readonly string[];
}

const COPIED = "copied.json";

/** Runs the next that is due. With no stage, only the config's. */
export async function setUpNext(run: Run, stage?: Stage): Promise<"ready" | "ran" | StageFault> {
  const { repo, task, files, signal, watcher } = run;
  await copyIgnored(repo);
  const due = preparationsFor(run, stage).find(({ command }) => !isSetUp(repo, command));
  if (!due) return "ready";

  const flaw = due.isScript && flawInScript(run, due.name);
  if (flaw) return flaw;

  watcher.onProgress(due.name);
  const fault = await whileMaking(repo, () => setUp(repo, task, due.command, due.name, signal));
  files.forget();
  return fault ? { ...fault, guessed: due.isScript } : "ran";
}

/** The ignored files that the config names, from the user's first checkout. None is written over. */
async function copyIgnored(repo: Repo): Promise<void> {
  const { evidenceStore, config, worktree } = repo;
  const patterns = config.tasks?.copy ?? [];
  if (patterns.join() === (evidenceStore.readRecord<Copied>(COPIED, 1)?.patterns.join() ?? "")) return;

  const from = mainCheckout(worktree);
  const isNamed = selectorOf(patterns);
  const listed = git(from, ["ls-files", "-z", "--others", "--ignored", "--exclude-standard"]).split("\0");
  const isAsked = (path: string) =>
    !isRebuilt(path, false) || patterns.some((pattern) => isRebuilt(`${pattern}/`, false));
  const paths = listed.filter(
    (path) => path !== "" && isNamed(path) && isAsked(path) && !existsSync(join(worktree.root, path)),
  );
  await whileMaking(repo, async () => {
    for (const path of paths)
      cpSync(join(from, path), join(worktree.root, path), { dereference: true, recursive: true });
  });
  const copied: Copied = { version: 1, patterns };
  evidenceStore.writeRecord(COPIED, copied);
}

/** The config's command, and the script of each stage that has been reached, and so has a live approval above it. */
function preparationsFor(
  { repo, task, files }: Run,
  current: Stage | undefined,
): { name: string; command: string; isScript?: true }[] {
  const { setup } = repo.config;
  const scripts = task.contract.stages.flatMap(({ name, script }) => {
    if (script === undefined || !current || (name !== current.name && !task.milestones.has(name))) return [];
    // The hash makes it another command when the file is another.
    return {
      name: script,
      command: `bash ./${shellQuote(script)} # ${files.latest.present.hashOf(script)}`,
      isScript: true as const,
    };
  });
  // What others have brought may need what is not installed yet.
  const command = task.merged || task.isRebased ? `${setup}\n# ${task.base}` : `${setup}`;
  return [...(setup === undefined ? [] : [{ name: "the setup command", command }]), ...scripts];
}
