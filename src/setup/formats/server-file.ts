import { isDeepStrictEqual } from "node:util";
import { getNodeValue } from "jsonc-parser";
import { parse, TomlError } from "smol-toml";
import { type Fields, fieldsAt, isFields } from "../../hosts/payload.ts";
import type { Scope } from "../../hosts/settings/hook-command.ts";
import { SERVER_NAME, scopeOfServer } from "../../hosts/settings/server-command.ts";
import { serverTable } from "../../hosts/settings/server-table.ts";
import {
  containerAt,
  type Empties,
  emptiesAlong,
  errorAt,
  nodeAt,
  pruneAlong,
  SettingsError,
  setProperty,
} from "./json-document.ts";
import { remove } from "./json-edit.ts";
import { readBlock, removeBlock, writeBlock } from "./marked-block.ts";

/** The server that has our name in a file. */
export interface Server {
  readonly entry: Fields;
  /** Undefined if it is the user's own. */
  readonly scope: Scope | undefined;
}

/** A kind of file that lists MCP servers. Each function keeps every byte outside our entry. */
export interface ServerFormat {
  /** Throws if the host could not read the file either. */
  read(text: string): Server | undefined;
  /** Sets these keys of our entry, and keeps its others. */
  write(text: string, values: Fields): string;
  remove(text: string, empties: Empties): string;
  empties(text: string): Empties;
}

export function serverFormatOf(file: string): ServerFormat {
  return file.endsWith(".toml") ? TOML_SERVERS : JSON_SERVERS;
}

/** The part of `wanted` that an entry lacks. It may allow more time, and pass on more variables. */
export function lacking(entry: Fields, wanted: Fields): Fields {
  return Object.fromEntries(
    Object.entries(wanted).flatMap(([key, value]) => {
      const present = entry[key];
      const isSet = key !== "args" && Array.isArray(present) && Array.isArray(value);
      const needed = isSet ? [...present, ...value.filter((item) => !present.includes(item))] : value;
      const isAmple = typeof present === "number" && typeof value === "number" && present >= value;
      return isAmple || isDeepStrictEqual(present, needed) ? [] : [[key, needed]];
    }),
  );
}

const SERVERS = ["mcpServers"];
const ENTRY = [...SERVERS, SERVER_NAME];

const JSON_SERVERS: ServerFormat = {
  read(text) {
    containerAt(text, SERVERS, "object");
    const node = nodeAt(text, ENTRY);
    if (!node) return undefined;

    const value: unknown = getNodeValue(node);
    const entry = isFields(value) ? value : {};
    return { entry, scope: scopeOfServer(entry) };
  },

  write: (original, values) =>
    Object.entries(values).reduce((text, [key, value]) => setProperty(text, ENTRY, key, value), original),

  remove(text, empties) {
    const property = nodeAt(text, ENTRY)?.parent;
    return property ? pruneAlong(remove(text, property), SERVERS, empties) : text;
  },

  empties: (text) => emptiesAlong(text, [SERVERS]),
};

/** The hooks may have a block of their own in the same file. */
const BLOCK = "holdstrue mcp";

function tomlEntry(text: string): Fields | undefined {
  try {
    const servers = fieldsAt(parse(text.replace(/^\uFEFF/, ""), { integersAsBigInt: "asNeeded" }), "mcp_servers");
    return SERVER_NAME in servers ? fieldsAt(servers, SERVER_NAME) : undefined;
  } catch (error) {
    if (error instanceof TomlError) throw new SettingsError(error.line, "not valid TOML");
    throw error;
  }
}

const TOML_SERVERS: ServerFormat = {
  read(text) {
    const entry = tomlEntry(text);
    if (!entry) return undefined;

    // Without our block, a table that the user has added to the server would have no command, and break the file.
    const isOurs = tomlEntry(removeBlock(text, BLOCK)) === undefined;
    return { entry, scope: isOurs ? scopeOfServer(entry) : undefined };
  },

  write(text, values) {
    const inline = /^[ \t]*mcp_servers\s*=/m.exec(text);
    if (inline) throw errorAt(text, inline.index, "servers that are written inline cannot be added to");
    return writeBlock(text, serverTable({ ...tomlEntry(readBlock(text, BLOCK)), ...values }), BLOCK);
  },

  remove: (text) => removeBlock(text, BLOCK),
  empties: () => ({}),
};
