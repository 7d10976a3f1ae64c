/** Serves the real dashboard on a repository that a scripted agent has worked in. */

import { spawn } from "node:child_process";
import { once } from "node:events";
import { isFields, parseJson, textAt } from "../hosts/payload.ts";
import { thisProgram } from "../program.ts";
import { inDemoFolder } from "./repository.ts";
import { fillShop } from "./shop.ts";

/** Calls `onReady` with the address and the repository. It serves until `signal` aborts, and then removes all. */
export function serveDemoDashboard(signal: AbortSignal, onReady: (url: string, root: string) => void): Promise<void> {
  return inDemoFolder(async (folder) => {
    const shop = await fillShop(folder).catch((error) => {
      if (!signal.aborted) throw error;
    });
    if (!shop || signal.aborted) return;

    const [node, script] = thisProgram();
    const { root, env } = shop;
    const server = spawn(node, [script, "ui", "--json"], { cwd: root, env, stdio: ["ignore", "pipe", "inherit"] });
    signal.addEventListener("abort", () => server.kill());

    const ended = once(server, "close");
    const [printed = ""] = await Promise.race([once(server.stdout, "data"), ended.then(() => [])]);
    const answer = parseJson(String(printed));
    const url = isFields(answer) ? textAt(answer, "url") : undefined;
    if (url === undefined) throw new Error("The demo's `holdstrue ui` did not start.");

    onReady(url, root);
    await ended;
  });
}
