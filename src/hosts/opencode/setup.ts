import type { PluginHost } from "../plugin/setup.ts";
import { runHost } from "../run-host.ts";

export const opencodeSetup: PluginHost = {
  name: "opencode",
  title: "OpenCode",
  folder: ".opencode",
  homeFolder: ".config/opencode",
  loader: ".opencode/plugins/holdstrue.js",
  generated: [".gitignore", "node_modules", "package.json", "package-lock.json", "bun.lock"],
  nextSteps: [],
  whySilent: "Look for OPENCODE_PURE or OPENCODE_DISABLE_PROJECT_CONFIG, which switch a project's plugins off.",
  async exercise(cwd, env) {
    const { succeeded, lastError } = await runHost("opencode", ["debug", "config"], { cwd, env: { ...env, PWD: cwd } });
    return succeeded ? undefined : `OpenCode did not start: ${lastError}`;
  },
};
