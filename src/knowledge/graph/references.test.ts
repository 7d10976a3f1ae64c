import { afterAll, describe, expect, test } from "vitest";
import { sliceable } from "../../../test/kit/slices.ts";

/** In these files, `<1` marks a reference to the first case's symbol, and `<1?` one by name alone. */
function cases(language, files, table) {
  describe(language, () => {
    const repo = sliceable(files, { cleanUp: afterAll });
    test.each(table.map((row, index) => [...row, index + 1]))("%s", async (_, symbol, tag) => {
      expect(repo.marked(tag)).not.toEqual([]);
      expect(await repo.referencesTo(symbol)).toEqual(repo.marked(tag));
    });
  });
}

cases(
  "TypeScript",
  {
    "tsconfig.json": '{ "extends": "./base", /* comment */ }',
    "base.json": '{ "compilerOptions": { "baseUrl": "src", "paths": { "@app/*": ["./*"] } } }',
    "src/money/round.ts": `export function round(value: number) { return Math.round(value); }
export default function () { return round(1); } // <1`,
    "src/money/index.ts": `export * from "./round.js";
export { round as nearest } from "./round"; // <1
export { default as one } from "./round"; // <2`,
    "src/use.ts": `import { round as r } from "./money"; // <1
import * as money from "@app/money";
import { nearest, one } from "money"; // <1 <2
import anything from "./money/round"; // <2
r(1); // <1
money.round(1); // <1
nearest(1); // <1
anything(); // <2
function shadow(r: () => void, { nearest }: any) { r(); nearest(); }
function hoisted() { r(); function r() {} }
{ const r = 1; r; }
const text = "round"; // round
import("./money").then((loaded) => loaded.round(3)); // <1
async function later() {
  const { round } = await import("./money/round.js"); // <1
  return round(2); // <1
}`,
    "src/other.ts": "export const round = 1;\nround;",
    "src/shapes.ts": `export interface Shape {
  area(): number; // <3
}
export class Circle implements Shape {
  constructor(readonly radius: number) {}
  area() { return this.radius; } // <4
}
export class Ring extends Circle { // <5
  inner() { return super.area() + this.radius; } // <3 <4
}
export class Field { area() { return 0; } }
export class Disc extends Circle { static area() { return this.area(); } } // <5
export type Options = { scale?: number };
export const make = async (options: Options): Promise<Circle[]> => [];`,
    "src/draw.tsx": `import { Circle, Field, make, type Options, type Shape } from "./shapes";
new Circle(1).area(); // <3 <5
new Field().area();
export const of = (shape: Shape) => shape.area(); // <3
export const loose = (thing) => thing.area(); // <3?
(await make({ scale: 2 })).map((each) => // <6
  each.radius); // <4
const View = ({ scale }: Partial<Options>) => <p>{scale}</p>; // <6
export const view = <View scale={1} />; // <6
export const style = <p scale={1} />;`,
    "packages/tax/package.json": '{ "name": "@shop/tax", "exports": { ".": { "import": "./dist/index.js" } } }',
    "packages/tax/src/index.ts": "export const RATE = 1;",
    "packages/web/main.ts": `import { RATE } from "@shop/tax"; // <7
import { RATE as OTHER } from "some-library";
import { RATE as LOST } from "./generated"; // <7?`,
  },
  [
    ["follows aliases, re-exports, namespaces and dynamic imports, and not shadows", "src/money/round.ts:round"],
    ["follows a default export under any name", "src/money/round.ts:2"],
    ["finds a method through its interface and subclasses, and marks an unknown receiver", "Circle.area"],
    ["follows a field through a promise, an array and a callback", "Circle.radius"],
    ["takes `new` and `extends` as uses of a constructor", "Circle.constructor"],
    ["finds a key in an argument, a pattern and a component's attribute", "Options.scale"],
    ["finds the source of a workspace's package, and marks an import that leads nowhere", "RATE"],
  ],
);

cases(
  "CommonJS",
  {
    "lib/pay.js": `function charge() {}
module.exports = { charge, refund() {} }; // <1`,
    "lib/queue.js": `function Queue() {}
Queue.prototype.drain = function () {}; // <2
Queue.prototype.stop = function () { this.drain(); }; // <3 <2
module.exports = Queue; // <2`,
    "lib/index.js": "module.exports = { ...require('./pay') };",
    "main.js": `const { charge: take } = require("./lib"); // <1
const pay = require("./lib/pay");
const Line = require("./lib/queue"); // <2
take(); // <1
pay.charge(); // <1
require("./lib/pay").charge(); // <1
new Line().drain(); // <2 <3`,
  },
  [
    ["follows `require` in its forms", "charge"],
    ["follows a module that is one value", "Queue"],
    ["finds a method of a prototype", "Queue.drain"],
  ],
);

cases(
  "Python",
  {
    "src/shop/__init__.py": "from .billing import charge as pay  # <1\nfrom . import billing",
    "src/shop/billing.py": `def charge(): pass
class Account:
    def __init__(self):
        self.balance = 0
    def close(self):
        return self.balance  # <2
class Savings(Account):
    def charge(self):
        charge()  # <1
        return super().close(), self.balance  # <2 <3
class Door:
    def close(self): pass`,
    "src/shop/api/views.py": `from ..billing import *
from .. import billing as b
def view(account: "Account | None", accounts: list[Savings], other):
    b.charge()  # <1
    account.close()  # <3
    Door().close()
    other.close()  # <3?
    return [each.balance for each in accounts], charge  # <1 <2
def shadowed():
    print(charge)
    charge = 1`,
    "tests/test_shop.py": `import shop.billing
from shop import pay  # <1
from stripe import charge
pay()  # <1
charge()
shop.billing.charge()  # <1`,
  },
  [
    ["follows packages, relative imports, stars and re-exports in a src layout", "billing.charge"],
    ["finds a field that is set on self", "Account.balance"],
    ["finds a method by annotation and by super, and marks an unknown receiver", "Account.close"],
  ],
);

cases(
  "Go",
  {
    "svc/go.mod": "module example.com/shop\n",
    "svc/order/order.go": `package order
type Order struct{ Total int }
type Closer interface{ Close() }
func New() (*Order, error) { return &Order{Total: 1}, nil } // <2`,
    "svc/order/close.go": `package order
func (o *Order) Close() { o.Total = 0 } // <2
func again() { New() } // <1`,
    "svc/main.go": `package main
import "example.com/shop/order"
import "errors"
type Rush struct{ *order.Order }
type Bill struct{ Total int }
func run(closer order.Closer, rushes []Rush) {
	order, _ := order.New() // <1
	order.Close() // <3
	closer.Close() // <3?
	errors.New("")
	for _, rush := range rushes {
		print(rush.Total) // <2
	}
	print(Bill{Total: 1}.Total)
}`,
  },
  [
    ["finds a function in its package and through go.mod", "order.New"],
    ["finds a field through a literal, a receiver and an embedded struct", "Order.Total"],
    ["finds a method in another file, and marks a call through an interface", "Order.Close"],
  ],
);

cases(
  "Generics and newer syntax",
  {
    "chain.ts": `export interface Chain {
  urls: { http: string }[];
}
export const define = <chain extends Chain>(chain: chain) => chain.urls; // <1
export function connect(chain: Chain) {}
export function open() {}
define({
  urls: [ // <1?
    { http: "a" }, // <2?
  ],
});
connect({ urls: [{ http: "a" }] }); // <1 <2
open(); // <3
function held() { using open = take(); open(); }
async function awaited() { await using open = take(); open(); }`,
    "point.py": `def origin(): pass
class Point:
    across: int
def captured(value):
    match value:
        case [origin, *rest]: origin()
def named(value):
    match value:
        case Point(across=0) as origin: origin()  # <5
def free(value):
    match value:
        case Point(origin=1): origin()  # <4`,
  },
  [
    ["marks a key that only has to fit a generic function's constraint", "Chain.urls"],
    ["marks such a key at any depth", "chain.ts:http"],
    ["takes `using` for a declaration", "open"],
    ["takes a name in a `case` for a capture", "origin"],
    ["takes a keyword in a `case` for an attribute", "Point.across"],
  ],
);
