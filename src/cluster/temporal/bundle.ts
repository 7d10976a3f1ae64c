import { hash } from "node:crypto";
import { mkdirSync, readFileSync } from "node:fs";
import { dirname, join } from "node:path";
import { bundleWorkflowCode } from "@temporalio/worker";
import { orUndefined } from "../../text/errors.ts";
import { readText, writeAtomically } from "../../workspace/files.ts";
import type { WorkerService } from "../sdk.ts";

/** A workflow bundle must be made by the very SDK that runs it. That takes seconds, so it is kept. */
export async function workflowCode({ workflows, cache }: WorkerService): Promise<string> {
  const manifest = require.resolve("@temporalio/worker/package.json");
  const digest = hash("sha256", Buffer.concat([readFileSync(manifest), readFileSync(workflows)]));
  const path = join(cache, `workflows-${digest.slice(0, 16)}.js`);
  const known = orUndefined(() => readText(path));
  if (known) return known;

  // Our code may lie where the SDK cannot be found from.
  const modules = [join(dirname(manifest), "node_modules"), join(dirname(manifest), "..", ".."), "node_modules"];
  const { code } = await bundleWorkflowCode({
    workflowsPath: workflows,
    logger: { log() {}, trace() {}, debug() {}, info() {}, warn() {}, error() {} },
    webpackConfigHook: (config) => ({ ...config, resolve: { ...config.resolve, modules } }),
  });
  orUndefined(() => {
    mkdirSync(cache, { recursive: true, mode: 0o700 });
    writeAtomically(path, code, { flush: true });
  });
  return code;
}
