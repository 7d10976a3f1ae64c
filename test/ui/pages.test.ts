import { expect, test } from "vitest";
import { simulatedAgent } from "../kit/agent.ts";
import { CONFIG, lines, repository } from "../kit/repository.ts";
import { serve, shows, useBrowser, violationsOn } from "./kit.ts";

const open = useBrowser();

test("each empty page says what would fill it, and a verdict then shows without a reload", async () => {
  const repo = repository({ "config.ts": CONFIG, "long.ts": lines(40), ".gitignore": ".env\n", ".env": "KEY=hush\n" });
  const { url, child } = await serve(repo);
  const page = await open(url);
  const main = page.locator("main");
  for (const [key, text] of [
    ["1", "Nothing needs you"],
    ["2", "No tasks yet"],
    ["4", "No facts yet"],
    ["3", "No agent has run here yet"],
  ]) {
    await page.getByRole("navigation").waitFor();
    await page.keyboard.press(key);
    await shows(main, text);
    expect(await violationsOn(page)).toEqual([]);
  }

  const agent = simulatedAgent(repo);
  for (const file of ["config.ts", ".env"]) agent.read(file);
  agent.read("long.ts", 10, 20);
  await shows(main, /Raise the timeout[\s\S]*3 files, 0 stale/);

  repo.personReplaces("long.ts", "compute(12)", "compute(twelve)");
  await shows(
    page.locator(".observed").first(),
    /long\.ts\nstale\nLines 12 stale \(changed, by someone else\); 10-11,13-20 current/,
  );
  for (const file of ["long.ts", ".env"]) await page.locator("summary", { hasText: file }).click();
  await shows(page.locator(".lines .stale"), /^12\nconst value12 = compute\(twelve\);$/);
  await shows(main, "kept only as a hash");
  expect(await main.innerText()).not.toContain("hush");

  repo.personReplaces("config.ts", "= 3", "= 5");
  expect(agent.write("config.ts", CONFIG.replace("1000", "2000")).held).toBe(true);
  await shows(page.locator(".calls li").first(), /hold\nWrite config\.ts[\s\S]*config\.ts/);
  expect(await page.locator("svg.timeline circle.hold").count()).toBe(1);
  expect(await violationsOn(page)).toEqual([]);

  child.kill();
  await shows(main, "does not answer. What you see may no longer be so.");
});

test("facts are searched, a conflict is named, and a graph says why one no longer holds", async () => {
  const repo = repository({ "config.ts": CONFIG });
  const add = (...args) => repo.json("fact", "add", ...args).id;
  const base = add("retry.limit", "Three tries at most", "--evidence", "config.ts:1");
  add("retry.delay", "So a call ends in 3 s", "--evidence", `fact:${base}`);
  add("region", "It runs in Europe", "--evidence", "config.ts:3");
  add("region", "It runs in Asia");
  const page = await open((await serve(repo)).url.replace("/#", "/facts#"));
  const [list, item] = [page.locator(".list"), page.locator(".item")];

  await shows(list, /In conflict 2[\s\S]*Europe[\s\S]*Asia[\s\S]*Facts 2/);
  await shows(item, /It runs in Europe[\s\S]*In conflict with[\s\S]*It runs in Asia/);

  await page.keyboard.press("/");
  await page.keyboard.type("CALL retry");
  await shows(list, /Facts 1\nretry\.delay\ncurrent/);
  for (const key of ["Enter", "j"]) await page.keyboard.press(key);
  await shows(item, /Why it holds[\s\S]*depends on: retry\.limit[\s\S]*config\.ts:1\ncurrent/);

  repo.personReplaces("config.ts", "= 3", "= 5");
  await shows(item, /Why it does not hold[\s\S]*retry\.limit\nstale[\s\S]*config\.ts:1\nstale/);
  await page.getByLabel("Search facts").fill("");
  await page.getByLabel("State").selectOption("stale");
  await shows(list, /Facts 2\nretry\.delay\nstale[\s\S]*retry\.limit\nstale/);
});
