// Times each page of the dashboard in Chromium, on the demo's store and on a large one. `node bench/ui.mjs` runs it alone.
import { spawn, spawnSync } from "node:child_process";
import { once } from "node:events";
import { rmSync } from "node:fs";
import { dirname, join } from "node:path";
import { fileURLToPath } from "node:url";
import { launchBrowser } from "../test/ui/browser.mjs";
import { base, dist, median, row } from "./repository.mjs";
import { CALLS, enlarge, FACTS, TASKS } from "./ui-store.mjs";

const launcher = join(dist, "holdstrue.cjs");
const [LOADS, TARGET_MS] = [7, 1000];

async function serve(args, options) {
  const start = performance.now();
  const child = spawn(process.execPath, [launcher, ...args, "--json"], {
    ...options,
    stdio: ["ignore", "pipe", "ignore"],
  });
  const [printed] = await once(child.stdout, "data");
  const stop = () => child.kill() && once(child, "close");
  return { ...JSON.parse(printed), milliseconds: performance.now() - start, stop };
}

/** A shop, with what each page's address is and what the last thing is that it draws. */
async function openShop(isLarge) {
  const demo = await serve(["demo", "--ui"], { env: { PATH: process.env.PATH, HOME: base } });
  const options = { cwd: demo.root, env: { PATH: process.env.PATH, HOME: dirname(demo.root) } };
  function holdstrue(...args) {
    const isJson = args[0] !== "exec";
    const all = [launcher, ...args, ...(isJson ? ["--json"] : [])];
    const { stdout, stderr } = spawnSync(process.execPath, all, { ...options, encoding: "utf8", maxBuffer: 1e9 });
    if (!stdout) throw new Error(stderr);
    return isJson && JSON.parse(stdout);
  }

  const { tasks, forests } = holdstrue("task", "list");
  const small = { task: tasks.find(({ gate }) => gate?.stage === "accept").id, forest: forests.at(-1).id };
  const { task, forest } = isLarge ? enlarge({ root: demo.root, holdstrue }) : small;
  const server = await serve(["ui"], options);
  const pages = {
    Inbox: ["/inbox", ".gate"],
    Tasks: ["/tasks", ".summary-card"],
    "a task": [`/tasks/${task}`, ".graph li"],
    "a forest": [`/tasks/${forest}`, ".graph li"],
    Contexts: ["/contexts", ".observed"],
    Facts: ["/facts", ".graph li"],
  };
  return { demo, server, pages };
}

/** From the start of the navigation, in a new profile, until the frame after the page is whole. */
async function timeLoad(browser, { server, pages }, name) {
  const [path, last] = pages[name];
  const context = await browser.newContext({ viewport: { width: 1280, height: 800 } });
  const page = await context.newPage();
  await page.addInitScript(`window.shown = new Promise((resolve) => {
    const look = () => document.querySelector("${last}") ? requestAnimationFrame(() => resolve(performance.now())) : requestAnimationFrame(look);
    look();
  })`);
  await page.goto(server.url.replace("/#", `${path}#`), { waitUntil: "commit" });
  const milliseconds = await page.evaluate("shown");
  await context.close();
  return milliseconds;
}

export async function benchUi() {
  const [small, large] = [await openShop(false), await openShop(true)];
  const browser = await launchBrowser();
  try {
    console.log(`\nThe dashboard, with ${TASKS} tasks, ${CALLS} calls and ${FACTS} facts.\n`);
    const [few, many] = [small, large].map(({ server }) => server.milliseconds);
    row("until it prints its address", many / few, `the demo's; ${many.toFixed(0)} ms`);
    for (const name of Object.keys(large.pages)) {
      const rounds = [];
      for (let round = 0; round < LOADS; round++)
        rounds.push([await timeLoad(browser, small, name), await timeLoad(browser, large, name)]);

      const [own, time] = [0, 1].map((index) => median(rounds.map((round) => round[index])));
      const worst = Math.max(...rounds.map((round) => round[1]));
      row(
        name,
        time / own,
        `the demo's; ${time.toFixed(0)} ms, at worst ${worst.toFixed(0)}`,
        Math.floor((10 * TARGET_MS) / own) / 10,
      );
    }
  } finally {
    await browser.close();
    for (const { server, demo } of [small, large]) await Promise.all([server.stop(), demo.stop()]);
  }
}

if (process.argv[1] === fileURLToPath(import.meta.url))
  await benchUi().finally(() => rmSync(base, { recursive: true, force: true }));
