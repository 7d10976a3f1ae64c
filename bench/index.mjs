// Times the first index of 10,000 source files, and a slice after one edit. Usage: node bench/index.mjs
import { spawnSync } from "node:child_process";
import {
  appendFileSync,
  mkdirSync,
  mkdtempSync,
  readFileSync,
  realpathSync,
  rmSync,
  statSync,
  writeFileSync,
} from "node:fs";
import { tmpdir } from "node:os";
import { dirname, join } from "node:path";
import { fileURLToPath } from "node:url";
import { dist, judged, quantile } from "./small-repository.mjs";

const FILES = 10_000;
const FUNCTIONS = 8;
const EDITS = 7;

const times = (count, make) => Array.from({ length: count }, (_, index) => make(index)).join("\n");

/** Each file has a type and some functions, which call those of an earlier file, so that they form a tree. */
const LANGUAGES = {
  typescript: {
    path: (n) => `web/part${n % 40}/unit${n}.ts`,
    source: (
      n,
      used,
    ) => `import { type Order${used}, ${times(FUNCTIONS, (f) => `step${used}x${f},`)} } from "../part${used % 40}/unit${used}.js";

export interface Order${n} {
  readonly id: string;
  readonly items: { name: string; price: number }[];
  readonly parent?: Order${used};
}
${times(
  FUNCTIONS,
  (f) => `
/** Totals the items of an order that cost more than the limit. */
export function step${n}x${f}(order: Order${n}, limit: number): number {
  const dear = order.items.filter((item) => item.price > limit);
  if (dear.length === 0 && order.parent) {
    return step${used}x${f}(order.parent, limit + ${f});
  }
  const total = dear.reduce((sum, item) => sum + item.price, 0);
  console.log("order", order.id, { total, count: dear.length });
  return total;
}`,
)}
`,
  },
  python: {
    path: (n) => `jobs/part${n % 40}/unit${n}.py`,
    source: (n, used) => `from jobs.part${used % 40} import unit${used}

class Order${n}:
    def __init__(self, items, parent=None):
        self.items = items
        self.parent = parent
${times(
  FUNCTIONS,
  (f) => `
def step${n}x${f}(order: Order${n}, limit: int) -> int:
    """Totals the items of an order that cost more than the limit."""
    dear = [item for item in order.items if item.price > limit]
    if not dear and order.parent:
        return unit${used}.step${used}x${f}(order.parent, limit + ${f})
    total = sum(item.price for item in dear)
    print("order", {"total": total, "count": len(dear)})
    return total
`,
)}`,
  },
  go: {
    path: (n) => `api/part${n % 40}/unit${n}.go`,
    source: (n, used) => `package part${n % 40}

import base "example.com/shop/api/part${used % 40}"

type Order${n} struct {
\tPrices []int
\tParent *base.Order${used}
}
${times(
  FUNCTIONS,
  (f) => `
// Step${n}x${f} totals the prices of an order that are above the limit.
func Step${n}x${f}(order *Order${n}, limit int) int {
\ttotal := 0
\tfor _, price := range order.Prices {
\t\tif price > limit {
\t\t\ttotal += price
\t\t}
\t}
\treturn total + base.Step${used}x${f}(order.Parent, limit+${f})
}`,
)}
`,
  },
};
const SHARES = { typescript: 0.6, python: 0.2, go: 0.2 };

function writeSources(root) {
  let lines = 0;
  for (const [language, { path, source }] of Object.entries(LANGUAGES))
    for (let n = 1; n <= FILES * SHARES[language]; n++) {
      const [file, text] = [join(root, path(n)), source(n, Math.floor(n / 4))];
      mkdirSync(dirname(file), { recursive: true });
      writeFileSync(file, text);
      lines += text.split("\n").length - 1;
    }
  writeFileSync(join(root, "go.mod"), "module example.com/shop\n");
  return lines;
}

export function benchIndex() {
  const base = realpathSync(mkdtempSync(join(tmpdir(), "holdstrue-bench-")));
  const [root, meter, usage] = ["repo", "meter.cjs", "usage.json"].map((name) => join(base, name));
  const options = { cwd: root, env: { PATH: process.env.PATH, HOME: base }, encoding: "utf8", maxBuffer: 1e9 };

  function slice(...args) {
    const start = performance.now();
    const { stdout, stderr } = spawnSync(
      process.execPath,
      ["-r", meter, join(dist, "holdstrue.cjs"), "slice", ...args],
      options,
    );
    const seconds = (performance.now() - start) / 1000;
    if (!stdout.includes("Affects, 3 steps away") && !stdout.includes("affected lines"))
      throw new Error(`A wrong slice: ${stdout}${stderr}`);

    const { userCPUTime, systemCPUTime, maxRSS } = JSON.parse(readFileSync(usage, "utf8"));
    return { seconds, cpu: (userCPUTime + systemCPUTime) / 1e6, megabytes: maxRSS / 1024, stdout, stderr };
  }

  try {
    const lines = writeSources(root);
    writeFileSync(
      meter,
      `process.on("exit", () => require("node:fs").writeFileSync(${JSON.stringify(usage)}, JSON.stringify(process.resourceUsage())));`,
    );
    spawnSync(
      "sh",
      [
        "-c",
        "git init -q && git add -A && git -c gc.auto=0 -c user.name=a -c user.email=a@example.com commit -qm start",
      ],
      options,
    );

    const first = slice("web/part30/unit30.ts:step30x0");
    const size = statSync(join(root, ".git/holdstrue/index.db")).size / 2 ** 20;
    console.log(
      `\nIndexing ${FILES} files of ${lines} lines, with ${first.stderr.match(/^Indexing/gm)?.length ?? 0} lines of progress`,
    );
    console.log(
      `seconds ${judged(first.seconds, 60)}, CPU ${first.cpu.toFixed(1)}; peak MB ${judged(first.megabytes, 500)}; ${size.toFixed(0)} MB on disk`,
    );

    for (const target of ["web/part30/unit30.ts:step30x0", "--diff"]) {
      const runs = Array.from({ length: EDITS }, (_, edit) => {
        const file = join(root, LANGUAGES.typescript.path(30));
        writeFileSync(file, readFileSync(file, "utf8").replace(/limit \+ \d+/, `limit + ${edit + 100}`));
        appendFileSync(file, "\n");
        return slice(target);
      });
      const median = (key) =>
        quantile(
          runs.map((run) => run[key]),
          0.5,
        );
      console.log(
        `slice ${target} after one edit: seconds ${judged(median("seconds"), 1)}, CPU ${median("cpu").toFixed(2)}`,
      );
    }
  } finally {
    rmSync(base, { recursive: true, force: true });
  }
}

if (process.argv[1] === fileURLToPath(import.meta.url)) benchIndex();
