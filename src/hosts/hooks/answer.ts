/** The handler behind both routes of a hook: the command, and the MCP server's unlisted tool. */

import { appendFileSync } from "node:fs";
import { isSwitchedOff } from "../../config/policy.ts";
import type { Answer } from "../../session/event.ts";
import { answerLive, chooseWorktree, faultFolders, type Runtime } from "../../session/live.ts";
import { logFault, markGap } from "../../store/faults.ts";
import { openLedgerDatabase } from "../../store/ledger-database.ts";
import { messageOf } from "../../text/errors.ts";
import { describeSize, MB } from "../../workspace/read.ts";
import { storeFolder } from "../../workspace/repository.ts";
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
  if (probe) appendFileSync(probe, `${selfTest((runtime.hosts ?? HOOKS).get(host), payload)}\n`);
  return probe || (standsAside(process.env) && !isDriven) ? "" : answerHook(host, payload, runtime);
}

/** Answers one payload with the text to print. Only a stop can give a promise. Never throws, and never rejects. */
export function answerHook(host: string, payload: unknown, runtime: HookRuntime): string | Promise<string> {
  const source = `hook ${host}`;
  const { hosts = HOOKS } = runtime;
  const hooks = hosts.get(host);
  const fail = (error: unknown) => {
    const fields = isFields(payload) ? payload : {};
    const { cwd, worktree } = placeOf(fields, hooks);
    const folders = faultFolders(worktree, runtime.home);
    const session = textAt(fields, "session_id");
    const event = textAt(fields, "hook_event_name") ?? textAt(fields, "event") ?? "an event";
    logFault(folders, source, cwd, error, error instanceof ShapeError ? { event, field: error.field } : undefined);
    if (worktree && session !== undefined) markGap(folders, `${host} ${session}`);
    return "";
  };

  try {
    if (!hooks) throw new Error(`Unknown host "${host}". The hosts are ${[...hosts.keys()].join(" and ")}.`);
    if (payload === OVERSIZED) throw new Error(`The payload is over ${describeSize(MAX_PAYLOAD_BYTES)}.`);
    if (!isFields(payload)) throw new Error("The payload is not a JSON object.");

    const event = hooks.read(payload);
    if (!event) return "";

    const print = (answer: Answer) => {
      const reply = hooks.reply(payload, answer);
      return reply ? `${JSON.stringify(reply)}\n` : "";
    };
    const callsSince = hooks.audit?.(payload, runtime.server !== undefined);
    const live = { ...runtime, source, project: hooks.project(), callsSince };
    const answer = answerLive(event, live);
    return answer instanceof Promise ? answer.then(print).catch(fail) : print(answer);
  } catch (error) {
    return fail(error);
  }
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
