import { join } from "node:path";
import { parse } from "jsonc-parser";
import { readText } from "../../workspace/files.ts";
import { type Fields, fieldsAt, isFields } from "../payload.ts";

/** Whether the settings sandbox the host's commands apart from its hooks. A sandbox for the whole host has those too. */
export function isSandboxed(home: string, project = process.env.GEMINI_PROJECT_DIR ?? process.cwd()): boolean {
  for (const folder of [project, process.env.GEMINI_CLI_HOME || home]) {
    const { toolSandboxing } = fieldsAt(readSettings(join(folder, ".gemini", "settings.json")), "security");
    if (typeof toolSandboxing === "boolean") return toolSandboxing;
  }
  return false;
}

/** Empty if the file is missing. The parser passes over comments. */
export function readSettings(path: string): Fields {
  const settings: unknown = parse(readText(path) ?? "");
  return isFields(settings) ? settings : {};
}
