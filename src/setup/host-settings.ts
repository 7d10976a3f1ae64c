import { isUtf8 } from "node:buffer";
import { readFileSync } from "node:fs";
import { join } from "node:path";
import { isDeepStrictEqual } from "node:util";
import { fieldsAt, textAt } from "../hosts/payload.ts";
import type { Scope } from "../hosts/settings/hook-command.ts";
import { alertHooksFor, type Hook, hooksFor, routeOf, stopEventOf, timeoutOf } from "../hosts/settings/hook-list.ts";
import type { Setup } from "../hosts/settings/setup.ts";
import { STOP_TIMEOUT_SECONDS } from "../session/stop.ts";
import { statOf } from "../workspace/files.ts";
import type { Worktree } from "../workspace/repository.ts";
import { shown } from "../workspace/user-files.ts";
import { assertReadable, SettingsError } from "./formats/json-document.ts";
import { formatOf, type OurHook } from "./formats/settings-file.ts";
import { type CheckoutFile, isTracked } from "./tracking.ts";

/** One of a host's settings files, which need not exist. */
export interface Settings extends CheckoutFile {
  readonly text: string;
  readonly hooks: readonly OurHook[];
  /** Why the file cannot be used, in a line for a person. */
  readonly problem?: string;
}

export function readSettings(root: string, file: string): Settings {
  const path = join(root, file);
  const bytes = statOf(path)?.isFile() ? readFileSync(path) : Buffer.alloc(0);
  // The text keeps a byte-order mark, so that an edit gives back every byte that is not ours.
  const settings = { path, root, text: bytes.toString(), hooks: [] };
  if (!isUtf8(bytes)) return { ...settings, problem: `${shown(path)} is not UTF-8. Save it as UTF-8 and try again.` };

  try {
    assertReadable(file, settings.text);
    return { ...settings, hooks: formatOf(file).hooks(settings.text) };
  } catch (error) {
    return { ...settings, problem: explain(path, error) };
  }
}

export function explain(path: string, error: unknown): string {
  if (!(error instanceof SettingsError)) throw error;
  return `${shown(path)}:${error.line}: ${error.message}. Correct it and try again.`;
}

/** The files that a host loads when it is started at the top of this worktree, the shared one first. */
export function loadedSettings(worktree: Worktree, setup: Setup): Settings[] {
  const home = setup.home(worktree);
  const root = setup.loadsOwnFiles ? worktree.root : home;
  return [
    ...[...new Set([setup.sharedFile, ...setup.personalFiles])].map((file) => readSettings(root, file)),
    ...(home === root ? [] : setup.personalFiles.map((file) => readSettings(home, file))),
  ];
}

export function holds({ hooks }: Settings, scope: Scope): boolean {
  return hooks.some((hook) => hook.scope === scope);
}

export function hasTeamHooks(root: string, { sharedFile }: Setup): boolean {
  return holds(readSettings(root, sharedFile), "team");
}

/** The files whose personal hooks only repeat those in `used`. Another checkout's stay for as long as it needs them. */
export function redundantSettings(worktree: Worktree, setup: Setup, used: Settings): Settings[] {
  const isServed = (root: string) => root === worktree.root || root === used.root || hasTeamHooks(root, setup);
  return loadedSettings(worktree, setup).filter(
    (settings) =>
      settings.path !== used.path && holds(settings, "personal") && isServed(settings.root) && !isTracked(settings),
  );
}

/** How a file's hooks differ from those that the host needs, in words that follow the file's name. */
export function flawIn(settings: Settings, setup: Setup): string | undefined {
  const hooks = settings.hooks.filter((hook) => !isForAlerts(hook, setup));
  const needed = hooksFor(setup, "", routeOf(hooks), hooks[0]?.scope ?? "personal");
  const isLike = (one: Hook) => (other: Hook) => one.event === other.event && one.handler.type === other.handler.type;
  const missing = new Set(needed.filter((hook) => !hooks.some(isLike(hook))).map(({ event }) => event));
  if (missing.size > 0) return `has no hook for ${[...missing].join(", ")}`;

  const altered = hooks.find((hook) => hook.matcher !== needed.find(isLike(hook))?.matcher);
  if (altered) return `has an altered matcher for ${altered.event}`;

  const inputOf = (hook: Hook | undefined) => String(Object.entries(fieldsAt(hook?.handler ?? {}, "input")).sort());
  const starved = hooks.find((hook) => inputOf(hook) !== inputOf(needed.find(isLike(hook))));
  if (starved) return `has an altered input for ${starved.event}`;

  const isHurried = ({ event, handler }: Hook) =>
    event === stopEventOf(setup) && !(Number(handler.timeout) >= timeoutOf(setup, event));
  if (hooks.some(isHurried)) return `gives the hook for ${stopEventOf(setup)} less than ${STOP_TIMEOUT_SECONDS} s`;

  const isExtra = (hook: Hook) => !needed.some(isLike(hook)) && hook.event in setup.events;
  const doubled = hooks.find((hook, index) => hooks.findIndex(isLike(hook)) < index || isExtra(hook));
  return doubled && `has two hooks for ${doubled.event}`;
}

/** What a file's hooks lack that a session can do without, in words that follow the file's name. */
export function lackIn({ hooks }: Settings, setup: Setup): string | undefined {
  const shapesOf = (list: readonly Hook[]) =>
    list.map(({ event, matcher, handler }) => `${event} ${matcher} ${handler.asyncRewake}`).sort();
  const alerts = hooks.filter((hook) => isForAlerts(hook, setup));
  if (!isDeepStrictEqual(shapesOf(alerts), shapesOf(alertHooksFor(setup, () => ""))))
    return "lacks the hooks that tell an idle session of a late failure";

  // A label is not worth a stop guard that is silently off until each person has trusted it again.
  const stop = hooks.find(({ event }) => event === stopEventOf(setup));
  const isLabelled = Object.keys(setup.stopLabel).every((key) => stop?.handler[key] !== undefined);
  return isLabelled || setup.trustsByHash ? undefined : "does not say what a stop waits for";
}

function isForAlerts(hook: Hook, { alertHooks = [] }: Setup): boolean {
  return alertHooks.some(({ event }) => event === hook.event);
}

export function commandsIn({ hooks }: { readonly hooks: readonly Hook[] }): string[] {
  return [...new Set(hooks.flatMap(({ handler }) => textAt(handler, "command") ?? []))];
}
