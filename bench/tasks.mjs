// Times a stage whose agent and check take no time, and the loading of a long log.
import { hash } from "node:crypto";
import { mkdirSync, writeFileSync } from "node:fs";
import { createRequire } from "node:module";
import { join } from "node:path";
import { base, dist, FILES, median, ROUNDS, root, row, run, sourceOf } from "./repository.mjs";

const { DatabaseSync } = createRequire(import.meta.url)("@photostructure/sqlite");
const [SMALL, STAGES, EVENTS] = [2000, 8, 10_000];

export function holdstrue(folder, ...args) {
  const command = [process.execPath, join(dist, "holdstrue.cjs"), ...args, "--json"];
  const { stdout, milliseconds } = run("sh", ["-c", 'cd "$0" && exec "$@"', folder, ...command]);
  return { ...JSON.parse(stdout), milliseconds };
}

function smallRepository() {
  const folder = join(base, "small");
  mkdirSync(folder);
  for (let index = 0; index < SMALL; index++) writeFileSync(join(folder, `file${index}.ts`), sourceOf(index));
  const commit = "git -c user.name=bench -c user.email=bench@example.com commit -qm start";
  run("sh", ["-c", `cd "$0" && git init -q && git add -A && ${commit}`, folder]);
  return folder;
}

/** Each stage changes a file, runs the check, looks for findings and commits. */
function runTask(folder) {
  const stage = { skill: "implement", exit: ["diff", "checks", "integrity"] };
  const stages = Object.fromEntries(Array.from({ length: STAGES }, (_, index) => [`stage${index}`, stage]));
  const config = { checks: { quick: { run: "true" } }, agents: { quick: "echo $HOLDSTRUE_STAGE >> work.txt" } };
  mkdirSync(join(folder, ".holdstrue/workflows"), { recursive: true });
  writeFileSync(join(folder, ".holdstrue/workflows/long.yaml"), JSON.stringify({ stages }));
  writeFileSync(join(folder, ".holdstrue/config.local.yaml"), JSON.stringify(config));
  holdstrue(folder, "trust");

  const { id } = holdstrue(folder, "task", "new", "Work", "--workflow", "long", "--check", "quick");
  const { milliseconds } = holdstrue(folder, "run", id);
  const { trace } = holdstrue(folder, "task", "show", id, "--trace");
  const times = trace.filter(({ type }) => type === "passed").map(({ at }) => Date.parse(at));
  const perStage = median(times.slice(1).map((time, index) => time - times[index]));
  return { id, perStage, once: milliseconds - perStage * STAGES };
}

/** A new task, with the events of a real one's stages over and over. */
function longTask(folder, model) {
  const { id } = holdstrue(folder, "task", "new", "Work", "--workflow", "long");
  const database = new DatabaseSync(join(folder, ".git/holdstrue/data.db"));
  const rows = database.prepare("SELECT * FROM events WHERE task = ? ORDER BY number").all(model).slice(2, -1);
  const insert = database.prepare("INSERT INTO events VALUES (?, ?, ?, ?, ?, ?, NULL)");
  let { head } = database.prepare("SELECT head FROM tasks WHERE id = ?").get(id);
  database.exec("BEGIN");
  for (let number = 2; number <= EVENTS; number++) {
    const { at, actor, payload } = rows[(number - 2) % rows.length];
    const fields = { at, number, payload: hash("sha256", payload), previous: head, task: id };
    head = hash("sha256", JSON.stringify({ actor: JSON.parse(actor), ...fields }));
    insert.run(id, number, at, actor, payload, head);
  }
  database.prepare("UPDATE tasks SET length = ?, head = ? WHERE id = ?").run(EVENTS, head, id);
  database.exec("COMMIT");
  database.close();
  return id;
}

export function benchTasks() {
  const folder = smallRepository();
  const [small, large] = [runTask(folder), runTask(root)];
  const long = longTask(folder, small.id);
  const rounds = Array.from({ length: ROUNDS }, () => ({
    bare: run(process.execPath, ["-e", "0"]).milliseconds,
    more:
      holdstrue(folder, "task", "show", long).milliseconds - holdstrue(folder, "task", "show", small.id).milliseconds,
  }));
  const [bare, more] = ["bare", "more"].map((key) => median(rounds.map((round) => round[key])));

  console.log(`\nnode -e 0: ${bare.toFixed(0)} ms.\n`);
  const timed = (name, time, target) =>
    row(name, time / bare, `node -e 0; ${time.toFixed(0)} ms`, target && Math.floor(target / bare));
  timed(`a stage, ${SMALL} files`, small.perStage, 1000);
  timed("once for the task", small.once);
  timed(`a stage, ${FILES} files`, large.perStage, 1000);
  timed("once for the task", large.once);
  timed(`loading ${EVENTS} events`, more, 200);
}
