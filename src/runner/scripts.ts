/** The scripts that a workflow runs once a person has approved them. */
import { join } from "node:path";
import type { Stage } from "../tasks/contract.ts";
import type { StageFault } from "../tasks/events.ts";
import { filesOnDisk } from "../tree/content.ts";
import { restsOn } from "../workflow/vet.ts";
import { realPath } from "../workspace/files.ts";
import type { Run } from "./context.ts";

export function scriptsBehind({ task }: Run, gate: Stage | undefined): string[] {
  return task.contract.stages.flatMap(({ script }) => (script && gate && restsOn(gate, script) ? script : []));
}

export function textOfScript({ repo }: Run, script: string): string {
  return filesOnDisk(repo.worktree.root).read(script) ?? "";
}

/** An approval is bound to the task's tree, so the script must be in that as it is on the disk. */
export function flawInScript(run: Run, script: string): StageFault | undefined {
  const { present, leftOut } = run.files.latest;
  const path = join(run.repo.worktree.root, script);
  const isBound = present.hashOf(script) !== "" && !leftOut.includes(script) && realPath(path) === path;
  if (isBound && textOfScript(run, script) !== "") return undefined;
  return {
    type: "incomplete",
    cause: `${script} must be a file of the work, and not empty, a link, ignored or generated`,
  };
}
