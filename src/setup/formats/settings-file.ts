import { findNodeAtLocation, getNodeValue, type Node } from "jsonc-parser";
import { parse } from "smol-toml";
import { type Fields, fieldsAt, isFields, listAt } from "../../hosts/payload.ts";
import { type Scope, scopeOf } from "../../hosts/settings/hook-command.ts";
import { HOOK_TOOL, type Hook } from "../../hosts/settings/hook-list.ts";
import { inlineToml } from "../../hosts/settings/inline-toml.ts";
import { SERVER_NAME } from "../../hosts/settings/server-command.ts";
import { orUndefined } from "../../text/errors.ts";
import { addItem, containerAt, type Empties, emptiesAlong, errorAt, pruneAlong } from "./json-document.ts";
import { remove } from "./json-edit.ts";
import { readBlock, removeBlock, writeBlock } from "./marked-block.ts";

/** A hook that `init` wrote. */
export interface OurHook extends Hook {
  readonly scope: Scope;
}

/** A kind of settings file. Each function keeps every byte that is not ours. */
export interface SettingsFormat {
  /** Throws if the host could not read the file either. */
  hooks(text: string): OurHook[];
  add(text: string, hooks: readonly Hook[]): string;
  remove(text: string, scopes: readonly Scope[], empties: Empties): string;
  empties(text: string): Empties;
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
        const value: unknown = getNodeValue(handler);
        const fields = isFields(value) ? value : {};
        const matcher = readMatcher(findNodeAtLocation(group, ["matcher"])?.value);
        const scope = scopeOfHandler(fields);
        return scope ? [{ handler, hook: { event, matcher, handler: fields, scope } }] : [];
      }),
    ),
  );
}

function scopeOfHandler(handler: Fields): Scope | undefined {
  if (handler.server !== SERVER_NAME || handler.tool !== HOOK_TOOL) return scopeOf(String(handler.command));
  return fieldsAt(handler, "input").scope === "team" ? "team" : "personal";
}

function readMatcher(value: unknown): string | undefined {
  return value === undefined || value === "" || value === "*" ? undefined : String(value);
}

const JSON_SETTINGS: SettingsFormat = {
  hooks: (text) => ourHandlers(text).map(({ hook }) => hook),

  add: (original, hooks) =>
    hooks.reduce(
      (text, { event, matcher, handler }) => addItem(text, ["hooks", event], { matcher, hooks: [handler] }),
      original,
    ),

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
        const events = fieldsAt(orUndefined(() => parse(table)) ?? {}, "hooks");
        return Object.keys(events).flatMap((event) => listAt(events, event).flatMap((group) => hooksIn(event, group)));
      }),

  add(text, hooks) {
    const inline = /^\s*(hooks\s*[.=]|[A-Z]\w+\s*=\s*\[\s*(\{|$))/m.exec(text);
    if (inline) throw errorAt(text, inline.index, "hooks that are written inline cannot be added to");

    const lines = (fields: Fields) =>
      Object.entries(fields)
        .map(([key, value]) => (value === undefined ? "" : `${key} = ${inlineToml(value)}\n`))
        .join("");
    const tables = hooks.map(
      ({ event, matcher, handler }) =>
        `[[hooks.${event}]]\n${lines({ matcher })}[[hooks.${event}.hooks]]\n${lines(handler)}`,
    );
    return writeBlock(text, tables.join(""));
  },

  remove: (text, scopes) => (scopes.includes("personal") ? removeBlock(text) : text),
  empties: () => ({}),
};

function hooksIn(event: string, group: Fields): OurHook[] {
  const matcher = readMatcher(group.matcher);
  return listAt(group, "hooks").map((handler) => ({ event, matcher, handler, scope: "personal" }));
}
