/** Fills a store for `demo --ui`, through the real commands and hooks alone. */

import { writeFileSync } from "node:fs";
import { join } from "node:path";
import { shellQuote } from "../shell/quote.ts";
import { type DemoCheckout, idIn, outputOf, runHoldstrueLater } from "./commands.ts";
import { demoEnvironment, demoRepository } from "./repository.ts";
import { SHOP_FILES } from "./shop-files.ts";
import { AGENT, PLAYS } from "./shop-plays.ts";
import { playSessions } from "./shop-sessions.ts";

/** Runs a command, and gives what it prints as JSON. */
type Holdstrue = (...args: string[]) => Promise<string>;

export async function fillShop(folder: string): Promise<DemoCheckout> {
  const root = join(folder, "shop");
  const agent = join(folder, "agent.mjs");
  const env = demoEnvironment(folder);
  const config = {
    checks: { test: "node test/shop.test.mjs" },
    agents: { scripted: `node ${shellQuote(agent)}` },
    tasks: { risky: ["migrations/"] },
  };
  writeFileSync(agent, AGENT);
  writeFileSync(join(folder, "plays.json"), JSON.stringify(PLAYS));
  demoRepository(root, { ...SHOP_FILES, ".holdstrue/config.yaml": JSON.stringify(config) }, folder);

  const holdstrue: Holdstrue = async (...args) =>
    outputOf(args, await runHoldstrueLater({ root, env }, [...args, "--json"]));
  await holdstrue("trust");

  await together(
    bringToLastGate(holdstrue),
    runGiftCards(holdstrue),
    recordFacts(holdstrue).then(() => playSessions(root, env)),
  );
  await addLaterWork(holdstrue);
  writeFileSync(join(folder, "watched"), "");
  return { root, env };
}

/** All must have ended before the folder can go, even if one fails. */
async function together(...works: Promise<unknown>[]): Promise<void> {
  await Promise.allSettled(works);
  await Promise.all(works);
}

const PARTIAL_REFUND = `# Refund part of an order

Support must be able to pay back one item of an order. Today it is all or nothing.

## Acceptance criteria
- A whole refund works as before (check: test)
- No order is paid back more than was paid
`;

async function bringToLastGate(holdstrue: Holdstrue): Promise<void> {
  const id = idIn(await holdstrue("task", "new", PARTIAL_REFUND, "--workflow", "feature"));
  await holdstrue("run", id);
  await holdstrue("gate", "approve", id);
  await holdstrue("run", id);
}

async function runGiftCards(holdstrue: Holdstrue): Promise<void> {
  const id = idIn(await holdstrue("plan", "gift-cards.yaml"));
  await holdstrue("gate", "approve", id);
  await holdstrue("run", id);
}

async function addLaterWork(holdstrue: Holdstrue): Promise<void> {
  const start = async (...args: string[]) => holdstrue("run", idIn(await holdstrue("task", "new", ...args)));
  const twice = "# Never charge twice for one order\n\nTwo customers were charged twice while the gateway was slow.";
  await together(
    start(twice, "--workflow", "feature"),
    start("Round VAT to the nearest cent").then(() => holdstrue("task", "new", "Cancel an order before it ships")),
  );
  await holdstrue("plan", "invoices.yaml");
}

/** The person's edits in the sessions that follow make some of them stale. */
async function recordFacts(holdstrue: Holdstrue): Promise<void> {
  async function add(subject: string, claim: string, ...evidence: string[]): Promise<string> {
    return idIn(await holdstrue("fact", "add", subject, claim, ...evidence.flatMap((each) => ["--evidence", each])));
  }
  await add("refunds.window", "An order can be refunded for 30 days.", "src/config.mjs:4", "src/refunds.mjs:3-5");
  await add("refunds.window", "An order can be refunded for 14 days, as the terms say.");
  await holdstrue("fact", "validate", await add("orders.amounts", "All amounts are whole cents.", "src/orders.mjs:5"));
  await add("gateway.limit", "The gateway admits 50 requests a second.");

  const retries = await add("gateway.retries", "A request is tried again three times.", "src/config.mjs:1");
  const codes = await add("gateway.retriable", "Only 408, 429, 502 and 503 are tried again.", "src/gateway.mjs:3");
  await add("checkout.worst-case", "Checkout gives up after four requests.", `fact:${retries}`, `fact:${codes}`);
}
