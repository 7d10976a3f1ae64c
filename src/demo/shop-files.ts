/** The small web shop that `demo --ui` works on. */
export const SHOP_FILES = {
  "src/config.mjs": `export const MAX_RETRY = 3;
export const TIMEOUT_MS = 1000;
export const CURRENCY = "EUR";
export const REFUND_DAYS = 30;
`,
  "src/gateway.mjs": `import { MAX_RETRY, TIMEOUT_MS } from "./config.mjs";

const RETRIABLE = new Set([408, 429, 502, 503]);

export function delayBefore(attempt) {
  return 100 * 2 ** attempt;
}

/**
 * Sends a request to the payment gateway, and sends it again while the gateway is busy or does not answer in time.
 * Any other refusal is final, and is thrown.
 */
export async function send(transport, request) {
  for (let attempt = 0; ; attempt++) {
    const response = await transport({ ...request, timeout: TIMEOUT_MS });
    if (response.status < 400) return response.body;
    if (!RETRIABLE.has(response.status) || attempt === MAX_RETRY) {
      throw new Error("The gateway answered " + response.status);
    }
    await new Promise((resolve) => setTimeout(resolve, delayBefore(attempt)));
  }
}

export function charge(transport, order) {
  return send(transport, {
    path: "/charges",
    body: { order: order.id, amount: order.total },
  });
}

export function payBack(transport, order, amount) {
  return send(transport, {
    path: "/refunds",
    body: { order: order.id, amount },
  });
}
`,
  "src/orders.mjs": `import { CURRENCY } from "./config.mjs";

const VAT = 0.19;

/** Amounts are in cents. */
export function totalOf(items) {
  const net = items.reduce((sum, item) => sum + item.price * item.count, 0);
  return Math.floor(net * (1 + VAT));
}

export function place(id, items) {
  if (items.length === 0) throw new Error("An order needs an item");
  return { id, items, total: totalOf(items), currency: CURRENCY, status: "paid" };
}

export function ship(order) {
  if (order.status !== "paid") throw new Error("Only a paid order ships");
  return { ...order, status: "shipped" };
}
`,
  "src/refunds.mjs": `import { REFUND_DAYS } from "./config.mjs";

export function isRefundable(order, ageInDays) {
  return order.status !== "refunded" && ageInDays <= REFUND_DAYS;
}

export function refund(order) {
  if (order.status === "refunded") throw new Error("It is refunded already");
  return { ...order, status: "refunded" };
}
`,
  "test/shop.test.mjs": `import assert from "node:assert";
import test from "node:test";
import { place } from "../src/orders.mjs";
import { refund } from "../src/refunds.mjs";

const order = place(1, [{ price: 1000, count: 2 }]);

test("adds VAT", () => assert.equal(order.total, 2380));
test("refunds a whole order", () => assert.equal(refund(order).status, "refunded"));
`,
  "migrations/001_orders.sql":
    "CREATE TABLE orders (id INTEGER PRIMARY KEY, total INTEGER NOT NULL, status TEXT NOT NULL);\n",
  "schema/gift-card.json": '{ "type": "object", "required": ["code", "balance"] }\n',
  "gift-cards.yaml": `title: Gift cards
goal: Customers buy gift cards, and pay with them.
contracts:
  gift-card: schema/gift-card.json
tasks:
  issue: { title: Issue a gift card, contracts: gift-card, criteria: ["It has a code and a balance (check: test)"] }
  balance: { title: Look up a balance, needs: issue }
  redeem: { title: Pay with a gift card, needs: issue, contracts: gift-card }
  restore: { title: Refund to a gift card, needs: [redeem, balance] }
`,
  "invoices.yaml": `title: Invoices
goal: Each order gets a numbered invoice, which the customer is sent.
risks: [Invoice numbers must have no gaps.]
tasks:
  number: { title: Number each invoice, criteria: ["Numbers follow one another (check: test)"] }
  render: { title: Render an invoice, needs: number, criteria: ["It shows net and VAT (check: test)"] }
  mail: { title: Mail the invoice, needs: render, rollback: Invoices that were sent cannot be called back. }
`,
};
