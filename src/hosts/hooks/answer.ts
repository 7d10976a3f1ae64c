/**
 * Where every hook comes in, by either route: the `hook` command, or the MCP server's unlisted tool.
 *
 *   payload → the host's `read` → event → `answerLive` → answer → the host's `reply` → text to print
 *
 * A host's `read` and `reply` are in its own folder, in hooks.ts.
 */

import { appendFileSync } from "node:fs";
import { isSwitchedOff } from "../../config/policy.ts";
import { answerAlert } from "../../session/alert.ts";
import type { Answer } from "../../session/event.ts";
import { answerLive, chooseWorktree, faultFolders, type Runtime } from "../../session/live.ts";
import { logFault, markGap } from "../../store/faults.ts";
import { openLedgerDatabase } from "../../store/ledger-database.ts";
import { messageOf } from "../../text/errors.ts";
import { describeSize, MB } from "../../workspace/read.ts";
import { storeFolder } from "../../workspace/repository.ts";
import { WAKE_HOOK } from "../claude/alerts.ts";
import { type Fields, isFields, ShapeError, textAt } from "../payload.ts";
import { standsAside } from "../settings/hook-command.ts";
import { HOOKS } from "./all.ts";
import type { HostHooks } from "./host-hooks.ts";

/** `doctor` sets this to a file, to which a hook then reports that it ran, and does nothing else. */
export const PROBE_VARIABLE = "HOLDSTRUE_PROBE";

export const MAX_PAYLOAD_BYTES = 64 * MB;
/** Stands for a payload that was not read to its end. */
export const OVERSIZED = Symbol("oversized");

export interface HookRuntime extends Omit<Runtime, "source" | "project" | "callsSince"> {
  /** By default, those that have a command hook. */
  readonly hosts?: ReadonlyMap<string, HostHooks>;
}

/** As `answerHook`, unless the environment says that this hook is not to act. */
export function receiveHook(
  host: string,
  payload: unknown,
  runtime: HookRuntime,
  isDriven = false,
): string | Promise<string> {
  if (isSwitchedOff(process.env)) return "";

  const probe = process.env[PROBE_VARIABLE];
  if (probe) {
    appendFileSync(probe, `${selfTest((runtime.hosts ?? HOOKS).get(host), payload)}\n`);
    return "";
  }

  // A driven agent has hooks of the run's own, and the installed ones would answer each event a second time.
  if (standsAside(process.env) && !isDriven) return "";
  return answerHook(host, payload, runtime);
}

/** Answers one payload with the text to print. Only a stop can give a promise. Never throws, and never rejects. */
export function answerHook(host: string, payload: unknown, runtime: HookRuntime): string | Promise<string> {
  const failOpen = (error: unknown) => {
    recordFault(host, isFields(payload) ? payload : {}, runtime, error);
    return "";
  };

  try {
    const text = answerOrThrow(host, payload, runtime);
    return text instanceof Promise ? text.catch(failOpen) : text;
  } catch (error) {
    return failOpen(error);
  }
}

function answerOrThrow(host: string, payload: unknown, runtime: HookRuntime): string | Promise<string> {
  const { hosts = HOOKS } = runtime;
  const hooks = hosts.get(host);
  if (!hooks)
    throw new Error(
      `Unknown host "${host}". The hosts are ${[...hosts.keys()].filter((name) => name !== WAKE_HOOK).join(" and ")}.`,
    );
  if (payload === OVERSIZED) throw new Error(`The payload is over ${describeSize(MAX_PAYLOAD_BYTES)}.`);
  if (!isFields(payload)) throw new Error("The payload is not a JSON object.");

  const event = hooks.read(payload);
  if (!event) return "";

  const callsSince = hooks.audit?.(payload, runtime.server !== undefined);
  const live = { ...runtime, source: `hook ${host}`, project: hooks.project(), callsSince };
  const answer = event.kind === "alert" ? answerAlert(event, live) : answerLive(event, live);

  const toText = (given: Answer) => {
    const reply = hooks.reply(payload, given);
    return reply ? `${JSON.stringify(reply)}\n` : "";
  };
  return answer instanceof Promise ? answer.then(toText) : toText(answer);
}

/** Logs the fault for `doctor`, and marks that the session's ledger has missed an event. */
function recordFault(host: string, payload: Fields, { hosts = HOOKS, home }: HookRuntime, error: unknown): void {
  const { cwd, worktree } = placeOf(payload, hosts.get(host));
  const folders = faultFolders(worktree, home);

  const event = textAt(payload, "hook_event_name") ?? textAt(payload, "event") ?? "an event";
  const shape = error instanceof ShapeError ? { event, field: error.field } : undefined;
  logFault(folders, `hook ${host}`, cwd, error, shape);

  const session = textAt(payload, "session_id");
  if (worktree && session !== undefined) markGap(folders, `${host} ${session}`);
}

function placeOf(payload: Fields, hooks: HostHooks | undefined) {
  const cwd = textAt(payload, "cwd") ?? process.cwd();
  return { cwd, worktree: chooseWorktree(cwd, hooks?.project()) };
}

function selfTest(hooks: HostHooks | undefined, payload: unknown): string {
  try {
    if (!hooks || !isFields(payload)) throw new Error("the payload is not understood");

    hooks.read(payload);
    const { worktree } = placeOf(payload, hooks);
    if (!worktree) throw new Error("no repository was found");
    openLedgerDatabase(storeFolder(worktree));
    return "ok";
  } catch (error) {
    return messageOf(error);
  }
}
