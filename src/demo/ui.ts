/** Opens the real dashboard on a repository that a scripted agent has worked in. */

import { spawn } from "node:child_process";
import { once } from "node:events";
import { openInBrowser } from "../cli/terminal/browser.ts";
import { interruption, invocation } from "../cli/terminal/invocation.ts";
import { print, say } from "../cli/terminal/report.ts";
import { isFields, parseJson, textAt } from "../hosts/payload.ts";
import { thisProgram } from "../program.ts";
import { inDemoFolder } from "./repository.ts";
import { furnishShop } from "./shop.ts";

export function demoUi(json: boolean): Promise<void> {
  const signal = interruption();
  return inDemoFolder(async (folder) => {
    say(
      "The agent here is scripted: no model runs. The tasks, checks, hooks and facts are real, and take some seconds.",
    );
    const shop = await furnishShop(folder).catch((error) => {
      if (!signal.aborted) throw error;
    });
    if (!shop || signal.aborted) return;

    const [node, script] = thisProgram();
    const { root: cwd, env } = shop;
    const server = spawn(node, [script, "ui", "--json"], { cwd, env, stdio: ["ignore", "pipe", "inherit"] });
    signal.addEventListener("abort", () => server.kill());

    const ended = once(server, "close");
    const [printed = ""] = await Promise.race([once(server.stdout, "data"), ended.then(() => [])]);
    const answer = parseJson(String(printed));
    const url = isFields(answer) ? textAt(answer, "url") : undefined;
    if (url === undefined) throw new Error("The demo's `holdstrue ui` did not start.");

    const lines = [url, `Decide what you like, or edit the files in ${cwd}. Ctrl-C ends it, and removes them.`];
    print({ data: { scripted: true, url, root: cwd }, lines }, json);
    // This token opens nothing but the demo, so it may stand in the browser's arguments.
    if (invocation().stdout.isTTY) openInBrowser(url);
    await ended;
  });
}
