import { join } from "node:path";
import { readText } from "../../workspace/files.ts";
import { fieldsAt, isFields, parseJson } from "../payload.ts";
import type { PluginHost } from "../plugin/setup.ts";
import { runHost } from "../run-host.ts";

export const opencodeSetup: PluginHost = {
  name: "opencode",
  title: "OpenCode",
  folder: ".opencode",
  homeFolder: ".config/opencode",
  loader: ".opencode/plugins/holdstrue.js",
  generated: [".gitignore", "node_modules", "package.json", "package-lock.json", "bun.lock"],
  hasUsersPackages(root) {
    const manifest = parseJson(readText(join(root, ".opencode/package.json")) ?? "{}");
    if (!isFields(manifest)) return true;

    const names = [...Object.keys(manifest), ...Object.keys(fieldsAt(manifest, "dependencies"))];
    return names.some((name) => name !== "dependencies" && name !== "@opencode-ai/plugin");
  },
  nextSteps: [],
  whySilent: "Look for OPENCODE_PURE or OPENCODE_DISABLE_PROJECT_CONFIG, which switch a project's plugins off.",
  async exercise(cwd, env) {
    const { succeeded, lastError } = await runHost("opencode", ["debug", "config"], { cwd, env: { ...env, PWD: cwd } });
    return succeeded ? undefined : `OpenCode did not start: ${lastError}`;
  },
};
