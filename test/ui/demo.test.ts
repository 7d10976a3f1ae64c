import { existsSync } from "node:fs";
import { expect, test } from "vitest";
import { repository } from "../kit/repository.ts";
import { serve, shows, useBrowser, violationsOn } from "./kit.ts";

const open = useBrowser();

const LOOKS = [
  { colorScheme: "light", viewport: { width: 1280, height: 800 } },
  { colorScheme: "dark", viewport: { width: 360, height: 740 } },
];

test("the demo fills every page, each of which passes axe and fits, light and wide or dark and narrow", async () => {
  const { url, origin, api, root, scripted, child, closed } = await serve(repository(), { args: ["demo", "--ui"] });
  const summaries = (await api("/tasks")).columns.flatMap((column) => column.summaries);
  const idOf = (start) => summaries.find(({ title }) => title.startsWith(start)).id;
  const fact = (await api("/facts?q=checkout")).facts[0].id;
  const pages = {
    [`inbox/${idOf("Refund")}`]: /It changes 1 risky file[\s\S]*Diff of 3 files/,
    [`inbox/${idOf("Never")}`]: /key recommended/,
    [`inbox/${idOf("Invoices")}`]: /Build 3 tasks[\s\S]*Mail the invoice/,
    tasks: /Waiting 5[\s\S]*Ready 1[\s\S]*Done 3/,
    [`tasks/${idOf("Refund")}`]: /implement\npassed[\s\S]*test: implement[\s\S]*review: implement[\s\S]*Total\s+10/,
    [`tasks/${idOf("Gift")}`]: /Refund to a gift card\nblocked/,
    "contexts/2": /1 stale[\s\S]*nudge\nnode --test[\s\S]*hold\nWrite[\s\S]*reuse\nsed/,
    [`facts/${fact}`]: /Why it does not hold[\s\S]*gateway\.retries\nstale/,
  };

  for (const look of LOOKS) {
    const page = await open(url, look);
    await page.getByRole("link", { name: /Never charge twice/ }).waitFor();
    for (const [path, text] of Object.entries(pages)) {
      await page.evaluate(`history.pushState(null, "", "${origin}/${path}")`);
      await shows(page.locator("main"), text);

      const tooWide = `[...document.querySelectorAll("html, .top, main, .item")].filter((each) => each.scrollWidth > each.clientWidth).length`;
      expect([path, await violationsOn(page), await page.evaluate(tooWide)]).toEqual([path, [], 0]);
    }
    await page.close();
  }

  await api(`/tasks/${idOf("Cancel")}/run`, { retry: false });
  await expect.poll(async () => (await api(`/tasks/${idOf("Cancel")}`)).card.status, { timeout: 30_000 }).toBe("done");

  child.kill("SIGINT");
  expect([scripted, await closed, existsSync(root)]).toEqual([true, 0, false]);
}, 120_000);
