import { currentRun } from "../plugin/run.ts";
import type { OpenCode } from "./api.ts";
import { start } from "./plugin.ts";

/** The plugin as a driver loads it. */
export default function startForRun(host: OpenCode) {
  return start(host, { ...currentRun(), driven: true });
}
