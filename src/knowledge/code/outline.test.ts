import { expect, test } from "vitest";
import { definitionsIn } from "./outline.ts";

const outline = async (path, text) =>
  (await definitionsIn(path, text))?.map(({ name, parent, line }) => `${parent ? `${parent}.` : ""}${name}:${line}`);

test.each([
  [
    "a.ts",
    "export class Order {\n  constructor(private id: string) {}\n  pay() { const local = 1; }\n}\ntype Row = { total: number };\nexport const api = { get() {} };",
    "Order:1 Order.constructor:2 Order.id:2 Order.pay:3 Row:5 Row.total:5 api:6 api.get:6",
  ],
  [
    "a.js",
    "const fs = require('fs');\nexports.run = () => {};\nfunction Old() {}\nOld.prototype.go = function () {};\nclass New { constructor() { this.size = 1; } }",
    "run:2 Old:3 Old.go:4 New:5 New.constructor:5 New.size:5",
  ],
  [
    "a.py",
    "LIMIT = 1\nclass Order:\n    def __init__(self):\n        self.total = local = 0\n@route\ndef pay(): pass\n",
    "LIMIT:1 Order:2 Order.__init__:3 Order.total:4 pay:6",
  ],
  [
    "a.go",
    "package a\ntype Order struct{ Total int }\nfunc (o *Order) Pay() { local := 1 }\nconst Limit = 1\n",
    "Order:2 Order.Total:2 Order.Pay:3 Limit:4",
  ],
])("lists what %s defines, without its locals and imports", async (path, text, expected) => {
  expect(await outline(path, text)).toEqual(expected.split(" "));
});

test("has no outline of a language that is not parsed, or of code that nests without end", async () => {
  expect(await outline("A.java", "class A {}")).toBeUndefined();
  expect(await outline("a.js", `x = ${"[".repeat(20_000)}${"]".repeat(20_000)}`)).toBeUndefined();
});
