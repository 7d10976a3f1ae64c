import { mayClash } from "../evidence/background/clash.ts";
import { changeState, makeWay } from "../evidence/background/control.ts";
import { listenerIn } from "../evidence/background/state.ts";
import type { SessionName } from "../evidence/stop/work.ts";
import type { Repo } from "../tree/repo.ts";

export { endSessions } from "../evidence/background/control.ts";
export { takeResults } from "../evidence/background/results.ts";

export function makeWayFor(repo: Repo, command: string, cwd: string): void {
  if (mayClash(repo, command, cwd)) makeWay(repo);
}

/** An agent that is at work is not woken. */
export function noteAwake({ evidenceStore }: Repo, name: SessionName): void {
  changeState(evidenceStore, (state) => {
    const listener = listenerIn(state, name);
    if (listener) listener.idleAfter = undefined;
  });
}
