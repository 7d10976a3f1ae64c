/** Two agents at work in the shop's checkout, beside a person who edits it. */

import { readFileSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { setTimeout as sleep } from "node:timers/promises";
import { decode } from "../text/decode.ts";
import { DemoAgent, type DemoCall } from "./agent.ts";
import { SHOP_FILES } from "./shop-files.ts";

type SessionStep =
  DemoCall | { readonly tool: "person"; readonly file: string; readonly old: string; readonly fresh: string };

const CONFIG = "src/config.mjs";
const GATEWAY = "src/gateway.mjs";

const shell = (command: string): SessionStep => ({ tool: "Bash", command });
const slower = SHOP_FILES[CONFIG].replace("1000", "5000");

const SESSIONS: Readonly<Record<string, readonly SessionStep[]>> = {
  "Where is VAT worked out?": [
    shell("grep -rn VAT src"),
    shell("sed -n 1,9p src/orders.mjs"),
    { tool: "Read", file: "test/shop.test.mjs" },
  ],
  "Checkout times out when the gateway is slow. Find out why, and fix it.": [
    shell("ls src test"),
    { tool: "Read", file: CONFIG },
    shell(`sed -n 1,25p ${GATEWAY}`),
    { tool: "Read", file: "src/orders.mjs" },
    shell("node test/shop.test.mjs"),
    shell(`sed -n 1,25p ${GATEWAY}`),
    { tool: "person", file: CONFIG, old: "MAX_RETRY = 3", fresh: "MAX_RETRY = 5" },
    { tool: "Write", file: CONFIG, content: slower },
    { tool: "Write", file: CONFIG, content: slower.replace("MAX_RETRY = 3", "MAX_RETRY = 5") },
    shell("node --test"),
    shell("node --test"),
    shell("git diff --stat"),
    { tool: "person", file: GATEWAY, old: "100 * 2 ** attempt", fresh: "Math.min(100 * 2 ** attempt, 2000)" },
    shell("git status --short"),
  ],
};

export async function playSessions(root: string, env: NodeJS.ProcessEnv): Promise<void> {
  for (const [index, [prompt, steps]] of Object.entries(SESSIONS).entries()) {
    const agent = new DemoAgent(root, env, `demo-${index + 1}`);
    agent.hear(prompt);
    for (const step of steps) {
      // A person's edit falls between the agent's calls, and a file's time must be able to show that.
      await sleep(step.tool === "person" ? 30 : 0);
      if (step.tool !== "person") agent.play(step);
      else
        writeFileSync(join(root, step.file), decode(readFileSync(join(root, step.file))).replace(step.old, step.fresh));
    }
  }
}
