/** What the scripted agent of `demo --ui` does in each task. */

/** One attempt. In `edits`, a file with the text to replace and its replacement; with no such text, a new file. */
interface ScriptedAttempt {
  readonly edits?: readonly (readonly [file: string, old: string, fresh: string])[];
  readonly report: object;
}

/** By stage, its attempts. Any further one is as the last. */
type Play = Readonly<Record<string, readonly ScriptedAttempt[]>>;

const REFUNDS = "src/refunds.mjs";

const PARTIAL_REFUND: Play = {
  design: [
    {
      report: {
        boundary: [REFUNDS, "migrations/", "test/"],
        design: "refund() takes an amount, and the order keeps the sum of what was paid back.",
        risks: [],
      },
    },
  ],
  implement: [
    {
      edits: [
        [REFUNDS, "export function refund(order) {", "export function refund(order, amount) {"],
        [
          REFUNDS,
          '  return { ...order, status: "refunded" };',
          `  const refunded = (order.refunded ?? 0) + amount;
  if (refunded > order.total) throw new RangeError("That is more than was paid");

  const status = refunded === order.total ? "refunded" : order.status;
  return { ...order, refunded, status };`,
        ],
        ["migrations/002_refunded.sql", "", "ALTER TABLE orders ADD COLUMN refunded INTEGER NOT NULL DEFAULT 0;\n"],
      ],
      report: { summary: "refund() takes an amount. All tests pass." },
    },
    {
      edits: [[REFUNDS, "(order, amount) {", "(order, amount = order.total - (order.refunded ?? 0)) {"]],
      report: { summary: "With no amount, all that remains is refunded." },
    },
    {
      edits: [
        [
          REFUNDS,
          "  const refunded =",
          '  if (amount <= 0) throw new RangeError("A refund must be above 0");\n\n  const refunded =',
        ],
      ],
      report: { summary: "refund() takes an amount above 0, and by default all that remains." },
    },
  ],
  test: [
    {
      edits: [
        [
          "test/shop.test.mjs",
          'test("refunds a whole',
          `test("refunds a part", () => assert.equal(refund(order, 500).refunded, 500));
test("never more than was paid", () => assert.throws(() => refund(refund(order, 2000), 500)));
test("refunds a whole`,
        ],
      ],
      report: { summary: "Two new tests." },
    },
  ],
  review: [
    {
      report: {
        verdict: "reject",
        findings: ["src/refunds.mjs accepts a negative amount, which would charge the customer."],
      },
    },
    {
      report: {
        verdict: "approve",
        criteria: [{ id: "c2", met: true, evidence: [`${REFUNDS}:9-12`] }],
        release: "Run the migration, then deploy.",
        rollback: "Revert the branch. The new column can stay.",
      },
    },
  ],
};

const CHARGE_ONCE: Play = {
  locate: [{ report: { summary: "send() repeats a charge after a timeout.", files: ["src/gateway.mjs:13-29"] } }],
  design: [
    {
      report: {
        boundary: ["src/gateway.mjs"],
        design: "A charge that timed out may have gone through, so its retry must be known as the same charge.",
        options: [
          { id: "key", label: "Send the order's id as an idempotency key, which the gateway honours for a day" },
          { id: "ask", label: "Ask the gateway for the order's charges before each retry" },
          { id: "never", label: "Never retry a charge, and let the customer try again" },
        ],
        recommendation: "key",
        risks: ["A customer who pays again with another card on the same day gets the first answer."],
      },
    },
  ],
  implement: [
    {
      edits: [
        ["src/gateway.mjs", '    path: "/charges",', '    path: "/charges",\n    idempotencyKey: "order-" + order.id,'],
      ],
      report: { summary: "Each charge has a key." },
    },
  ],
};

const question = (cause: string): ScriptedAttempt => ({ report: { failure: { type: "requirement", cause } } });

function adding(file: string, code: string, ...before: ScriptedAttempt[]): Play {
  return { implement: [...before, { edits: [[file, "", `${code}\n`]], report: { summary: `Added ${file}.` } }] };
}

/** By a task's title. */
export const PLAYS: Readonly<Record<string, Play>> = {
  "Refund part of an order": PARTIAL_REFUND,
  "Never charge twice for one order": CHARGE_ONCE,
  "Round VAT to the nearest cent": {
    implement: [{ edits: [["src/orders.mjs", "Math.floor", "Math.round"]], report: { summary: "It rounds." } }],
  },
  "Cancel an order before it ships": adding(
    "src/cancel.mjs",
    'export const cancel = (order) => ({ ...order, status: "cancelled" });',
  ),
  "Issue a gift card": adding("src/gift/issue.mjs", "export const issue = (code, balance) => ({ code, balance });"),
  "Look up a balance": adding("src/gift/balance.mjs", "export const balanceOf = (card) => card.balance;"),
  "Pay with a gift card": adding(
    "src/gift/redeem.mjs",
    "export const redeem = (card, amount) => ({ ...card, balance: card.balance - amount });",
    question("If the card does not cover the order, may the rest be paid by credit card?"),
  ),
  "Refund to a gift card": adding(
    "src/gift/restore.mjs",
    "export const restore = (card, amount) => ({ ...card, balance: card.balance + amount });",
  ),
  "Number each invoice": adding("src/invoices/number.mjs", "export const nextNumber = (last) => last + 1;"),
  "Render an invoice": adding("src/invoices/render.mjs", 'export const render = (order) => "Total: " + order.total;'),
  "Mail the invoice": adding("src/invoices/mail.mjs", "export const mail = (send, invoice) => send(invoice);"),
};

/** Once the file `watched` is in its home, an attempt takes long enough to be seen. */
export const AGENT = `import { existsSync, mkdirSync, readFileSync, writeFileSync } from "node:fs";
import { dirname } from "node:path";
const { HOME, HOLDSTRUE_TASK, HOLDSTRUE_STAGE, HOLDSTRUE_REPORT } = process.env;
const plays = JSON.parse(readFileSync(HOME + "/plays.json", "utf8"));
const brief = readFileSync(0, "utf8");
const [title] = Object.keys(plays).filter((each) => brief.includes(each)).sort((a, b) => brief.indexOf(a) - brief.indexOf(b));
const counter = HOME + "/" + HOLDSTRUE_TASK + "." + HOLDSTRUE_STAGE;
const read = (file) => (existsSync(file) ? readFileSync(file, "utf8") : "");
const number = Number(read(counter));
writeFileSync(counter, String(number + 1));

const usual = { summary: "It is as the request says.", files: [], verdict: "approve", release: "Deploy.", rollback: "Revert." };
const attempts = plays[title]?.[HOLDSTRUE_STAGE] ?? [{ report: HOLDSTRUE_STAGE === "clarify" ? { summary: usual.summary } : usual }];
const { edits = [], report } = attempts[number] ?? attempts.at(-1);
for (const [file, old, fresh] of edits.filter(([file, , fresh]) => !read(file).includes(fresh))) {
  mkdirSync(dirname(file), { recursive: true });
  writeFileSync(file, read(file).replace(old, () => fresh));
}
setTimeout(() => writeFileSync(HOLDSTRUE_REPORT, JSON.stringify(report)), existsSync(HOME + "/watched") ? 1200 : 0);
`;
