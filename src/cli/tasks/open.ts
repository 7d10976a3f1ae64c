import { openTaskStore, type TaskStore } from "../../runner/project.ts";
import { invocation } from "../terminal/invocation.ts";
import { currentWorktree, say } from "../terminal/report.ts";

/** The tasks of the repository that the command was typed in. */
export function openTasks(create = false): TaskStore {
  return openTaskStore(currentWorktree(), awaitNotify, create);
}

function awaitNotify(failure: Promise<string | undefined>): void {
  const told = failure.then((why) => {
    if (why) say(`holdstrue: ${why}`);
  });
  invocation().background.push(told);
}
