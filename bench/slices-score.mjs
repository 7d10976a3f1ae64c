// Scores slices and `git grep -w` against the references that a language's own tools find.
import { spawnSync } from "node:child_process";
import { createHash } from "node:crypto";
import { dirname, extname } from "node:path";
import { fileURLToPath } from "node:url";

const DRAWN = 200;
const TARGETS = { recall: 95, precision: 90 };
const KINDS = ["function", "class", "type", "variable", "method", "field"];
const HOLDSTRUE = fileURLToPath(new URL("../dist/holdstrue.cjs", import.meta.url));

/** Every symbol has the same chance, whatever its kind and however often it is used. */
export function draw(symbols, seed) {
  const lot = ({ path, fullName }) => createHash("sha256").update(`${seed} ${path} ${fullName}`).digest("hex");
  const lots = new Map(symbols.map((symbol) => [lot(symbol), symbol]));
  return [...lots.keys()]
    .sort()
    .slice(0, DRAWN)
    .map((key) => lots.get(key));
}

function answersFor({ path, fullName, name }, root, env) {
  const run = (program, ...args) => spawnSync(program, args, { cwd: root, env, encoding: "utf8", maxBuffer: 1e9 });
  const sliced = run(process.execPath, HOLDSTRUE, "slice", `${path}:${fullName}`, "--depth=1", "--json");
  if (sliced.status > 1) throw new Error(`${path}:${fullName}: ${sliced.stderr}`);

  const { references } = JSON.parse(sliced.stdout);
  const places = (wanted) =>
    references.filter(({ match }) => wanted.test(match)).map(({ path, line }) => `${path}:${line}`);
  return {
    "sure matches": places(/binding|contract/),
    "all matches": places(/./),
    "git grep -w": run("git", "grep", "-nwF", "-e", name, "--", `*${extname(path)}`).stdout.match(/^[^:]+:\d+/gm) ?? [],
  };
}

/** A symbol's own line is left out, as every method finds that. */
function compare({ own, expected, answers }, method) {
  const [wanted, found] = [expected, answers[method]].map((places) => new Set(places.filter((place) => place !== own)));
  const hits = [...found].filter((place) => wanted.has(place)).length;
  return { hits, wanted, found };
}

function scoreOf(symbols, method) {
  const compared = symbols.map((symbol) => compare(symbol, method));
  const sum = (of) => compared.reduce((total, each) => total + of(each), 0);
  const [hits, lines] = [sum(({ hits }) => hits), sum(({ wanted }) => wanted.size)];
  return { lines, recall: (100 * hits) / lines, precision: (100 * hits) / sum(({ found }) => found.size) };
}

function report(symbols) {
  const methods = Object.keys(symbols[0].answers);
  const percent = (value) => (Number.isNaN(value) ? "-" : value.toFixed(1)).padStart(5);
  const row = (cells) => console.log(cells.map((cell, index) => `${cell}`.padStart(index < 3 ? 8 : 16)).join(""));

  row(["", "symbols", "lines", ...methods]);
  for (const kind of [...KINDS, "all"]) {
    const some = symbols.filter((symbol) => kind === "all" || symbol.kind === kind);
    const scores = methods.map((method) => scoreOf(some, method));
    const cells = scores.map(({ recall, precision }) => `${percent(recall)} /${percent(precision)}`);
    if (some.length > 0) row([kind, some.length, scores[0].lines, ...cells]);
  }

  const isExact = ({ hits, wanted, found }) => hits === wanted.size && hits === found.size;
  row(["exact", "", "", ...methods.map((method) => symbols.filter((each) => isExact(compare(each, method))).length)]);

  const meets = (score) => score.recall >= TARGETS.recall && score.precision >= TARGETS.precision;
  for (const method of methods.slice(0, 2))
    console.log(
      `${method}: target ${TARGETS.recall} / ${TARGETS.precision}${meets(scoreOf(symbols, method)) ? "" : "  MISSED"}`,
    );
  return meets(scoreOf(symbols, "sure matches"));
}

function listMisses(symbols) {
  for (const symbol of symbols) {
    const [{ wanted, found }, all] = [compare(symbol, "sure matches"), compare(symbol, "all matches").found];
    const lacking = (some, others) => [...some].filter((place) => !others.has(place));
    const lists = {
      missed: lacking(wanted, all),
      unsure: lacking(wanted, found).filter((place) => all.has(place)),
      wrong: lacking(found, wanted),
      "wrong by name": lacking(all, wanted).filter((place) => !found.has(place)),
    };
    for (const [label, places] of Object.entries(lists))
      if (places.length > 0)
        console.log(`${label} ${places.length} ${symbol.own} ${symbol.fullName}: ${places.slice(0, 3).join(" ")}`);
  }
}

/** Each symbol has its `own` line and the `expected` ones. Returns whether the target is met. */
export function score(title, root, drawn, misses) {
  const env = { PATH: process.env.PATH, HOME: dirname(root) };
  const symbols = drawn.map((symbol) => ({ ...symbol, answers: answersFor(symbol, root, env) }));

  console.log(`\n${title}: recall / precision of lines, in per cent`);
  const met = report(symbols);
  if (misses) listMisses(symbols);
  return met;
}
