/** What a live event has to do with the background run. With none, that is one `stat`, and nothing more is loaded. */

import { type BackgroundState, listenerIn } from "../evidence/background/state.ts";
import type { SessionName } from "../evidence/stop/work.ts";
import { isOneOf } from "../shell/effects.ts";
import type { Repo } from "../tree/repo.ts";
import type { Workspace } from "../tree/workspace.ts";
import { endSessions, makeWayFor, noteAwake, takeResults } from "./background-on-demand.ts";
import { toCall } from "./calls.ts";
import type { Answer, Event } from "./event.ts";
import { joined } from "./keeping/kept.ts";

/** Ends the run where the event calls for that. It comes before the snapshots' look, which then finds what the run left. */
export function giveWay(repo: Repo, workspace: Workspace, event: Event, state: BackgroundState): void {
  const isOwn = ({ host, session }: SessionName) => host === event.host && session === event.session;
  if (event.kind === "end" && event.agent === "") endSessions(repo, isOwn);
  // A host that was killed has reported no end.
  if (event.kind === "start") endSessions(repo, () => false);
  if (event.kind === "prompt" && listenerIn(state, event)?.idleAfter !== undefined) noteAwake(repo, event);
  if (event.kind !== "before" || !state.run || !("command" in event.call)) return;

  const { effects } = toCall(workspace, event.call);
  if (effects.some((effect) => isOneOf(effect, "test", "opaque"))) makeWayFor(repo, event.call.command, event.call.cwd);
}

/** Adds the results that have come, for whoever can be told at this event. */
export function withLateResults(repo: Repo, event: Event, state: BackgroundState | undefined, answer: Answer): Answer {
  const results = event.agent === "" ? (listenerIn(state, event)?.results ?? []) : [];
  const agent = event.kind === "start" || event.kind === "prompt" || event.kind === "before" || event.kind === "after";
  const person = agent || (event.kind === "stop" && !answer.sendBack);
  if (!results.some(({ forAgent, forPerson }) => (forAgent && agent) || (forPerson && person))) return answer;

  const heard = takeResults(repo, event, {
    agent,
    person,
    shownToAgent: ownOutputIn(event),
    shownToPerson: answer.tell,
  });
  return { ...answer, ...joined(answer, heard) };
}

/** What the agent has just got from our own command or tool, which may have shared the run. */
function ownOutputIn(event: Event): string {
  const results = event.kind === "after" ? event.results : [];
  return results
    .filter(({ call }) => ("command" in call ? call.command : call.label).includes("holdstrue"))
    .map(({ output }) => output)
    .join("\n");
}
