import type { PluginHost } from "../plugin/setup.ts";
import { runHost } from "../run-host.ts";

const TRUST = "pi loads a project's extensions only once you trust it. Say yes when it asks, or type /trust.";

export const piSetup: PluginHost = {
  name: "pi",
  title: "pi",
  folder: ".pi",
  homeFolder: ".pi",
  loader: ".pi/extensions/holdstrue.js",
  generated: [],
  nextSteps: [TRUST],
  whySilent: `${TRUST} Start it in the top folder.`,
  async exercise(cwd, env) {
    const { succeeded, lastError } = await runHost("pi", ["--mode", "rpc", "--no-session", "--offline"], { cwd, env });
    if (succeeded) return undefined;

    const version = (await runHost("node", ["--version"], { cwd, env })).stdout.trim();
    const isOld = version !== "" && version.localeCompare("v22.19", "en", { numeric: true }) < 0;
    return isOld
      ? `pi did not start. It needs Node 22.19 or later, and the one on the PATH is ${version}.`
      : `pi did not start: ${lastError}`;
  },
};
