import { findNodeAtLocation, type Node } from "jsonc-parser";
import { STOP_TIMEOUT_SECONDS } from "../session/stop.ts";
import { type Scope, scopeOf } from "./hook-command.ts";
import { addItem, containerAt, type Empties, emptiesAlong, errorAt, pruneAlong } from "./json-document.ts";
import { remove } from "./json-edit.ts";
import { readBlock, removeBlock, writeBlock } from "./marked-block.ts";
import { parseJson } from "./payload.ts";
import type { Setup } from "./setup.ts";

/** A hook that `init` wrote. */
export interface OurHook {
  readonly event: string;
  /** Undefined if it runs for every tool. */
  readonly matcher: string | undefined;
  readonly command: string;
  /** In seconds. */
  readonly timeout: number | undefined;
  readonly scope: Scope;
}

/** A kind of settings file. Each function keeps every byte that is not ours. */
export interface SettingsFormat {
  /** Throws if the host could not read the file either. */
  hooks(text: string): OurHook[];
  add(text: string, events: Setup["events"], command: string): string;
  remove(text: string, scopes: readonly Scope[], empties: Empties): string;
  empties(text: string): Empties;
}

/** Well above our own limits, which it backs up. Codex allows a SessionEnd hook no more than 3 s. */
export function timeoutOf(event: string): number {
  return { SessionEnd: 3, Stop: STOP_TIMEOUT_SECONDS }[event] ?? 15;
}

export function formatOf(file: string): SettingsFormat {
  return file.endsWith(".toml") ? TOML : JSON_SETTINGS;
}

function eventsIn(text: string): { event: string; groups: Node }[] {
  return (containerAt(text, ["hooks"], "object")?.children ?? []).flatMap(({ children: [key, groups] = [] }) =>
    key && groups ? [{ event: String(key.value), groups }] : [],
  );
}

function ourHandlers(text: string): { handler: Node; hook: OurHook }[] {
  return eventsIn(text).flatMap(({ event, groups }) =>
    (groups.children ?? []).flatMap((group) =>
      (findNodeAtLocation(group, ["hooks"])?.children ?? []).flatMap((handler) => {
        const command = String(findNodeAtLocation(handler, ["command"])?.value);
        const matcher = readMatcher(findNodeAtLocation(group, ["matcher"])?.value);
        const scope = scopeOf(command);
        const timeout = Number(findNodeAtLocation(handler, ["timeout"])?.value) || undefined;
        return scope ? [{ handler, hook: { event, matcher, command, timeout, scope } }] : [];
      }),
    ),
  );
}

function readMatcher(value: unknown): string | undefined {
  return value === undefined || value === "" || value === "*" ? undefined : String(value);
}

const JSON_SETTINGS: SettingsFormat = {
  hooks: (text) => ourHandlers(text).map(({ hook }) => hook),

  add: (original, events, command) =>
    Object.entries(events).reduce((text, [event, matcher]) => {
      const group = { matcher, hooks: [{ type: "command", command, timeout: timeoutOf(event) }] };
      return addItem(text, ["hooks", event], group);
    }, original),

  remove(original, scopes, empties) {
    const last = (text: string) => ourHandlers(text).findLast(({ hook }) => scopes.includes(hook.scope));
    let text = original;
    for (let found = last(text); found; found = last(text)) {
      const { handler, hook } = found;
      const group = handler.parent?.children?.length === 1 ? handler.parent.parent?.parent : undefined;
      text = pruneAlong(remove(text, group ?? handler), ["hooks", hook.event], empties);
    }
    return text;
  },

  empties: (text) => emptiesAlong(text, [["hooks"], ...eventsIn(text).map(({ event }) => ["hooks", event])]),
};

/** Tables of arrays can follow any other TOML, so a marked block at the end needs no parser. It is never the team's. */
const TOML: SettingsFormat = {
  hooks: (text) =>
    readBlock(text)
      .split(/^(?=\[\[hooks\.\w+\]\])/m)
      .flatMap((table) => {
        const event = /^\[\[hooks\.(\w+)\]\]/.exec(table)?.[1];
        const [matcher, command] = [readMatcher(tomlValue(table, "matcher")), tomlValue(table, "command") ?? ""];
        const timeout = Number(tomlValue(table, "timeout")) || undefined;
        return event ? [{ event, matcher, command, timeout, scope: "personal" }] : [];
      }),

  add(text, events, command) {
    const inline = /^\s*(hooks\s*[.=]|[A-Z]\w+\s*=\s*\[\s*(\{|$))/m.exec(text);
    if (inline) throw errorAt(text, inline.index, "hooks that are written inline cannot be added to");

    const tables = Object.keys(events).map(
      (event) =>
        `[[hooks.${event}]]\n[[hooks.${event}.hooks]]\ntype = "command"\ncommand = ${JSON.stringify(command)}\ntimeout = ${timeoutOf(event)}\n`,
    );
    return writeBlock(text, tables.join(""));
  },

  remove: (text, scopes) => (scopes.includes("personal") ? removeBlock(text) : text),
  empties: () => ({}),
};

/** We write strings as JSON does. A value in any other form is returned as it stands. */
function tomlValue(table: string, key: string): string | undefined {
  const written = new RegExp(String.raw`^\s*${key}\s*=\s*(.*\S)`, "m").exec(table)?.[1];
  return written && String(parseJson(written) ?? written);
}
