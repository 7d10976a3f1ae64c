import { stringify } from "smol-toml";
import type { Fields } from "../payload.ts";
import { SERVER_NAME } from "./server-command.ts";

/** The server's entry as a table of a TOML file. */
export function serverTable(entry: Fields): string {
  return `${stringify({ mcp_servers: { [SERVER_NAME]: entry } }).trim()}\n`;
}
