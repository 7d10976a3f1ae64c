import type { Actor } from "../facts/fact.ts";
import { callerIn, objectionTo } from "../hosts/caller.ts";
import { type OnNotify, openTaskStore, type Project, projectOf } from "../runner/project.ts";
import type { Worktree } from "../workspace/repository.ts";
import { Board } from "./board.ts";
import { Runs } from "./runs.ts";

/** What the routes of one dashboard share. */
export interface Backend {
  /** Who started the dashboard, and so whom every decision is by. */
  readonly by: Actor;
  /** Why the page may only look, if it may. */
  readonly readOnly: string | undefined;
  readonly board: Board;
  readonly runs: Runs;
  /** The store and the config are opened for each request, since either can come or change while it runs. */
  open(): Project;
}

/** `log` gets each line that a run prints, and the failure of a notify command. */
export function backendFor(worktree: Worktree, log: (line: string) => void): Backend {
  const onNotify: OnNotify = async (failure) => {
    const why = await failure;
    if (why) log(`holdstrue: ${why}`);
  };
  const openTasks = () => openTaskStore(worktree, onNotify);

  const by = callerIn(worktree);
  return {
    by,
    readOnly: objectionTo(by, "start a dashboard that decides"),
    board: new Board(),
    runs: new Runs(openTasks, log),
    open: () => projectOf(openTasks()),
  };
}
