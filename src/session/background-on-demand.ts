import { mayClash } from "../evidence/background/clash.ts";
import { changeState, makeWay } from "../evidence/background/control.ts";
import { listenerIn } from "../evidence/background/state.ts";
import type { SessionName } from "../evidence/stop/work.ts";
import type { Repo } from "../tree/repo.ts";

export { takeResults } from "../evidence/background/results.ts";

export function makeWayFor(repo: Repo, command: string, cwd: string): void {
  if (mayClash(repo, command, cwd)) makeWay(repo);
}

/** Forgets a session, and those whose host has died. The run ends by itself once nobody waits for it. */
export function endForSession({ evidenceStore }: Repo, name: SessionName | undefined): void {
  changeState(evidenceStore, (state) => {
    const ended = name && listenerIn(state, name);
    state.sessions = state.sessions.filter((listener) => listener !== ended);
  });
}

/** An agent that is at work is not woken. */
export function noteAwake({ evidenceStore }: Repo, name: SessionName): void {
  changeState(evidenceStore, (state) => {
    const listener = listenerIn(state, name);
    if (listener) listener.idleAfter = undefined;
  });
}
