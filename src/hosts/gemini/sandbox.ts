import { join } from "node:path";
import { parse } from "jsonc-parser";
import { readText } from "../../workspace/repository.ts";
import { fieldsAt, isFields } from "../payload.ts";

/** Whether the settings sandbox the host's commands apart from its hooks. A sandbox for the whole host has those too. */
export function isSandboxed(home: string, project = process.env.GEMINI_PROJECT_DIR ?? process.cwd()): boolean {
  for (const folder of [project, process.env.GEMINI_CLI_HOME || home]) {
    const settings: unknown = parse(readText(join(folder, ".gemini", "settings.json")) ?? "");
    const { toolSandboxing } = isFields(settings) ? fieldsAt(settings, "security") : {};
    if (typeof toolSandboxing === "boolean") return toolSandboxing;
  }
  return false;
}
