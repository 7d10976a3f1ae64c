/** The few lines that `init` puts where a host looks for plugins. They load the real one from the package. */

import { parseJson } from "../payload.ts";
import type { Scope } from "../settings/hook-command.ts";
import type { ServerProgram } from "./server.ts";
import type { PluginHost } from "./setup.ts";

const HEADER = "// Written by `holdstrue init`. It does nothing where holdstrue is missing.";

export function personalLoader({ name }: PluginHost, { node, script }: ServerProgram): string {
  return `${HEADER}
import { existsSync } from "node:fs";
import { createRequire } from "node:module";

const [node, script] = ${JSON.stringify([node, script])};

export default async (host) => (existsSync(script) && createRequire(script)("./${name}.cjs").start(host, { node, script })) || {};
`;
}

export function teamLoader({ name }: PluginHost): string {
  return `${HEADER}
import { existsSync, realpathSync } from "node:fs";
import { createRequire } from "node:module";
import { fileURLToPath } from "node:url";

const folders = (process.env.PATH ?? "").split(":").filter((folder) => folder.startsWith("/"));
const local = fileURLToPath(new URL("../../node_modules/holdstrue/dist/holdstrue.cjs", import.meta.url));
const script = [...folders.map((folder) => \`\${folder}/holdstrue\`), local]
  .filter((path) => existsSync(path))
  .map((path) => realpathSync(path))
  .find((path) => existsSync(path.replace(/[^/]+$/, "${name}.cjs")));

export default async (host) => (script && createRequire(script)("./${name}.cjs").start(host, { node: "node", script })) || {};
`;
}

/** The copy of holdstrue that one person's loader names. */
export function programIn(text: string): ServerProgram | undefined {
  const paths = parseJson(/^const \[node, script\] = (.*);$/m.exec(text)?.[1] ?? "");
  const [node, script]: unknown[] = Array.isArray(paths) ? paths : [];
  return typeof node === "string" && typeof script === "string" ? { node, script } : undefined;
}

/** Undefined unless the whole text is as `init` writes it. Any other is the user's own. */
export function scopeOfLoader(host: PluginHost, text: string): Scope | undefined {
  const program = programIn(text);
  if (program && text === personalLoader(host, program)) return "personal";
  return text.replaceAll("\r\n", "\n") === teamLoader(host) ? "team" : undefined;
}
