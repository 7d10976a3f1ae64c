import { statSync, utimesSync } from "node:fs";
import fc from "fast-check";
import { expect, test } from "vitest";
import { simulatedAgent } from "../../test/kit/agent.ts";
import { repository } from "../../test/kit/repository.ts";
import { openLedgerDatabase } from "../store/ledger-database.ts";
import { openWorkspace } from "../tree/workspace.ts";
import { findWorktree } from "../workspace/repository.ts";
import { liveContexts } from "./status.ts";

const FILES = ["a.txt", "b.txt"];
const ACTORS = ["main", "main", "main", "subagent", "stranger"];

const place = { file: fc.constantFrom(...FILES, FILES[0]), at: fc.nat(40) };
const actor = fc.constantFrom(...ACTORS);
const kind = (name) => fc.constant(name);
const change = fc.constantFrom("replace", "insert", "delete");
const step = fc.oneof(
  { weight: 8, arbitrary: fc.record({ kind: kind("read"), actor, ...place, count: fc.nat(30), tool: fc.nat(4) }) },
  { weight: 2, arbitrary: fc.record({ kind: kind("edit"), actor, ...place, change }) },
  { weight: 3, arbitrary: fc.record({ kind: kind("rewrite"), actor, ...place, heredoc: fc.boolean() }) },
  { weight: 4, arbitrary: fc.record({ kind: kind("outside"), ...place, change, keepTime: fc.boolean() }) },
  { weight: 1, arbitrary: fc.record({ kind: kind("undo"), ...place }) },
  { weight: 1, arbitrary: fc.record({ kind: kind("compact"), actor }) },
);

/**
 * The oracle knows nothing of diffs or versions. No two lines are ever equal, so it needs only sets of lines: those
 * that each model has been shown, and who put each line in or took it out.
 */
class World {
  #made = 0;
  /** Taking back an edit that a model has read is itself a change. */
  mayHold = false;
  counts = { reused: 0, mustHold: 0, current: 0 };

  constructor(cleanUp) {
    const content = () => `${Array.from({ length: 24 }, () => this.newLine()).join("\n")}\n`;
    this.repo = repository(Object.fromEntries(FILES.map((file) => [file, content()])), { cleanUp });
    this.addedBy = new Map();
    this.removedBy = new Map();
    this.undoable = new Map();

    const main = simulatedAgent(this.repo);
    const agents = { main, subagent: main.spawn(), stranger: simulatedAgent(this.repo) };
    const model = (agent) => ({ agent, visible: [], known: new Set(), copies: new Map(), held: new Set() });
    this.models = Object.fromEntries(Object.entries(agents).map(([name, agent]) => [name, model(agent)]));
    for (const name of Object.keys(agents))
      for (const file of FILES) this.read({ actor: name, file, at: 0, count: 0, tool: 0 });
  }

  newLine() {
    return `line${String(++this.#made).padStart(4, "0")}`.padEnd(90, "_");
  }

  lines(file) {
    return this.repo.read(file).split("\n").slice(0, -1);
  }

  changed(lines, at, how) {
    const index = at % lines.length;
    if (how === "delete" && lines.length > 12) return lines.toSpliced(index, 1);
    return lines.toSpliced(index, how === "insert" ? 0 : 1, this.newLine());
  }

  /** Notes who changed a file from `before` to what it is now. */
  credit(who, file, before) {
    const after = this.lines(file);
    const added = after.filter((line) => !before.includes(line));
    for (const line of added) this.addedBy.set(line, who);
    for (const line of before.filter((each) => !after.includes(each))) this.removedBy.set(line, { who, added });
    if (who !== "person") this.undoable.delete(file);
  }

  read({ actor, file, at, count, tool }) {
    const { agent, visible, known, copies } = this.models[actor];
    const lines = this.lines(file);
    const [from, to] =
      tool === 0 || tool === 4 ? [1, lines.length] : [1 + (at % 10), Math.min(lines.length, 10 + count)];
    const numbered = tool === 1 || tool === 3 || tool === 4;
    const commands = [`cat ${file}`, "", `sed -n ${from},${to}p ./${file}`, `nl -ba ${file} | sed -n '${from},${to}p'`];
    const { reused } = commands[tool] ? agent.shell(commands[tool]) : agent.read(file, from, to);

    const asked = lines.slice(from - 1, to).map((line, index) => ({ line, number: from + index }));
    const isVisible = ({ line, number }) =>
      visible.some((seen) => seen.line === line && (!numbered || seen.number === number));
    if (reused)
      expect(
        asked.filter((each) => !isVisible(each)),
        "lines that a pointer stood for",
      ).toEqual([]);
    else visible.push(...asked);

    this.counts.reused += Number(reused);
    if (this.undoable.has(file)) this.undoable.get(file).read = true;
    for (const { line } of asked) known.add(line);
    if (asked.length === lines.length) copies.set(file, lines);
  }

  edit({ actor, file, at, change }) {
    const { agent, known } = this.models[actor];
    const before = this.lines(file);
    const after = this.changed(before, at, change);
    const old = before[at % before.length];
    const fresh = after.filter((line) => line === old || !before.includes(line));
    if (agent.edit(file, `${old}\n`, fresh.map((line) => `${line}\n`).join("")).held) return;

    for (const line of fresh) known.add(line);
    this.credit(actor, file, before);
  }

  /** Writes the whole file from the last whole copy that the model had. */
  rewrite({ actor, file, at, heredoc }) {
    const { agent, known, copies, held } = this.models[actor];
    const before = this.lines(file);
    const after = this.changed(copies.get(file), at, "replace");
    const isForeign = (who) => who !== undefined && who !== actor && !(actor === "main" && who === "subagent");

    const lostUnseen = before.filter(
      (line) => !after.includes(line) && isForeign(this.addedBy.get(line)) && !known.has(line),
    );
    const broughtBack = after.filter((line) => {
      const removal = before.includes(line) ? undefined : this.removedBy.get(line);
      return isForeign(removal?.who) && removal.added.every((added) => before.includes(added));
    });

    const content = `${after.join("\n")}\n`;
    const result = heredoc ? agent.shell(`cat > ${file} <<'EOF'\n${content}EOF`) : agent.write(file, content);
    const timesHeld = [...held].filter((each) => each.file === file).length;
    if (lostUnseen.length + broughtBack.length > 0 && timesHeld < 3) {
      this.counts.mustHold++;
      expect(result.held, `a write that undoes ${[...lostUnseen, ...broughtBack]}`).toBe(true);
    }
    if (
      !this.mayHold &&
      ![...this.addedBy.values(), ...[...this.removedBy.values()].map(({ who }) => who)].some(isForeign)
    ) {
      expect(result.held, "a write with no one else's change to undo").toBe(false);
    }

    if (result.held) {
      held.add({ file });
      expect(this.lines(file)).toEqual(before);
      return;
    }
    for (const line of after) known.add(line);
    copies.set(file, after);
    this.credit(actor, file, before);
  }

  outside({ file, at, change, keepTime }) {
    const before = this.lines(file);
    const { atime, mtime } = statSync(this.repo.path(file));
    this.undoable.set(file, { before });
    this.repo.write(file, `${this.changed(before, at, change).join("\n")}\n`);
    if (keepTime) utimesSync(this.repo.path(file), atime, mtime);
    this.credit("person", file, before);
  }

  undo({ file }) {
    const earlier = this.undoable.get(file);
    if (!earlier) return;

    const now = this.lines(file);
    this.repo.write(file, `${earlier.before.join("\n")}\n`);
    this.undoable.delete(file);
    if (earlier.read) this.mayHold = true;

    // Each line that comes back or goes is again as it was before the edit.
    for (const line of earlier.before.filter((each) => !now.includes(each))) this.removedBy.delete(line);
    for (const line of now.filter((each) => !earlier.before.includes(each))) this.addedBy.delete(line);
  }

  compact({ actor }) {
    this.models[actor].agent.compact();
    this.models[actor].visible.length = 0;
  }

  expectNothingWronglyCurrent() {
    const { root, home, store } = this.repo;
    const workspace = openWorkspace(findWorktree(root), home, Date.now() + 10_000);
    const contexts = liveContexts({ database: openLedgerDatabase(store), workspace, now: Date.now() }, true);

    for (const { session, agent, observations } of contexts) {
      const name = agent ? "subagent" : session === this.models.main.agent.session ? "main" : "stranger";
      for (const { path, current } of observations) {
        const claimed = current.flatMap(({ from, to }) =>
          Array.from({ length: to - from + 1 }, (_, index) => this.lines(path)[from - 1 + index]),
        );
        expect(
          claimed.filter((line) => !this.models[name].known.has(line)),
          `lines called current for ${name}`,
        ).toEqual([]);
        this.counts.current += claimed.length;
      }
    }
  }
}

const numRuns = Number(process.env.ORACLE_RUNS ?? 40);
const seed = Number(process.env.ORACLE_SEED ?? 1);

test("gives no wrong reuse, calls nothing current wrongly, and misses no hold", { timeout: numRuns * 5000 }, () => {
  const totals = { reused: 0, mustHold: 0, current: 0 };
  const property = fc.property(fc.array(step, { minLength: 5, maxLength: 45, size: "max" }), (steps) => {
    let removeRepository = () => undefined;
    try {
      const world = new World((remove) => {
        removeRepository = remove;
      });
      for (const each of steps) {
        world[each.kind](each);
        world.expectNothingWronglyCurrent();
      }
      for (const key of Object.keys(totals)) totals[key] += world.counts[key];
    } finally {
      removeRepository();
    }
  });
  fc.assert(property, { seed, numRuns, interruptAfterTimeLimit: numRuns * 4000, markInterruptAsFailure: true });

  // A ledger that never reused, or a run with nothing to hold, would pass all of the above.
  expect(totals.reused).toBeGreaterThan(numRuns);
  expect(totals.mustHold).toBeGreaterThan(numRuns / 2);
  expect(totals.current).toBeGreaterThan(0);
});
