/** Builds a task's log in memory, with no store, git or process. Each event must fit the schema of a task file. */
import { readFileSync } from "node:fs";
import { DEFAULT_LIMITS } from "../../src/config/limits.ts";
import { stageNamed } from "../../src/tasks/contract.ts";
import { taskEvent } from "../../src/tasks/event-schema.ts";
import { foldTask } from "../../src/tasks/fold.ts";
import { constraintsUsedBy } from "../../src/tasks/task.ts";
import { amendmentOf } from "../../src/workflow/correction.ts";
import { failureOf } from "../../src/workflow/failure.ts";
import { next } from "../../src/workflow/next.ts";
import { readWorkflow } from "../../src/workflow/read.ts";

export const builtIn = (name) => readFileSync(new URL(`../../builtin/workflows/${name}.yaml`, import.meta.url), "utf8");

/** A git id that is made of one digit. */
export const oid = (digit) => String(digit).repeat(40);

const PERSON = { kind: "person", name: "Ada" };
const RUNNER = { kind: "runner" };
const NO_LISTS = { files: [], constraints: [], beforeImplementation: [], criteria: [], beforeCompletion: [] };

/** Each method logs what the runner or a person would, at the time `now` and on the files `tree`. */
export class TaskLog {
  now = 1_000_000;
  tree = oid(1);
  events = [];

  constructor(workflow, { limits, request, ...definition } = {}) {
    const skills = [...workflow.matchAll(/skill: (\w+)/g)].map(([, name]) => name);
    const source = { name: "own.yaml", bytes: Buffer.from(workflow) };
    const { contract } = readWorkflow("own", source, { checks: ["test"], agents: [], skills });
    const created = {
      type: "created",
      format: 1,
      request: { title: "Mend the sum", goal: "It subtracts.", ...NO_LISTS, scope: [], sections: [], ...request },
      contract,
      skills: Object.fromEntries(skills.map((name) => [name, `How to ${name}.`])),
      base: oid(0),
      branch: "holdstrue/t0000000",
      checks: [{ name: "test", key: "key", command: "npm test", required: true }],
      limits: { ...DEFAULT_LIMITS, ...limits },
      risky: [],
      constraints: {},
      ...definition,
    };
    this.add(created, PERSON);
  }

  get task() {
    return foldTask("t0000000", this.events);
  }

  /** The stages whose milestones are live. */
  get passed() {
    return [...this.task.milestones.keys()];
  }

  get failure() {
    return this.events.findLast(({ payload }) => payload.type === "failed").payload.failure;
  }

  stage(name) {
    return stageNamed(this.task.contract, name);
  }

  step(state = {}) {
    const changeTo = (basis) => (basis.kind === "tree" && basis.tree !== this.tree ? "a.txt changed" : undefined);
    return next(this.task, { now: this.now, tree: this.tree, changeTo, ...state });
  }

  /** The next step in short, such as "attempt implement". */
  next(state) {
    const { kind, stage, feature } = this.step(state);
    return [kind, stage?.name ?? stage ?? feature].join(" ").trim();
  }

  add(written, actor = RUNNER) {
    const payload = taskEvent.parse(JSON.parse(JSON.stringify(written)));
    this.events.push({ number: this.events.length + 1, at: this.now, actor, payload, hash: "" });
    return this;
  }

  /** The files change. */
  edit(digit) {
    this.tree = oid(digit);
    return this;
  }

  start({ retry = false } = {}) {
    return this.add({ type: "started", agents: {}, retry }, PERSON);
  }

  begin(stage) {
    return this.add({ type: "attempted", stage, agent: "scripted", head: oid(0), tree: this.tree });
  }

  attempt(stage, result = {}) {
    const { attempt } = this.begin(stage).task;
    const ending = { time: 10, changed: [], context: { host: "exec", session: "1" }, facts: [] };
    return this.add({ ...attempt, ...ending, ...result, type: "returned" });
  }

  check(receipt = {}) {
    const run = { check: "test", key: "key", command: "npm test", exitCode: 0, startedAt: this.now, duration: 5 };
    const receipts = [{ ...run, outcome: "passed", holds: true, summary: "passed", receipt: "first", ...receipt }];
    return this.add({ type: "checked", tree: this.tree, receipts });
  }

  pass(name) {
    const stage = this.stage(name);
    const constraints = constraintsUsedBy(this.task, stage);
    const milestone = { name, dependsOn: stage.needs, constraints, basis: this.#basisOf(name), evidence: [] };
    return this.add({ type: "passed", milestone });
  }

  commit() {
    return this.add({ type: "committed", commit: oid("c"), subject: "Work" });
  }

  /** Takes each of these stages through its attempt and its gate, and commits it. */
  complete(...names) {
    for (const name of names) {
      if (this.stage(name).skill) this.attempt(name);
      if (this.stage(name).gate) this.ask(name).approve();
      this.pass(name).commit();
    }
    return this;
  }

  fail(stage, type, fault = {}) {
    const failure = failureOf(this.task, this.stage(stage), { type, cause: `a ${type} fault`, ...fault }, this.tree);
    return this.add({ type: "failed", failure });
  }

  ask(stage) {
    const words = { question: "So?", background: "", recommendation: "", risks: [], concerns: [], evidence: [] };
    const gate = { ...words, stage, options: [], basis: this.#basisOf(stage), tree: this.tree };
    return this.add({ type: "asked", gate });
  }

  approve(id) {
    const option = id && { id, label: `Use ${id}` };
    return this.add({ type: "approved", stage: this.task.gate.stage, option }, PERSON);
  }

  reject(reason, type) {
    const { stage } = this.task.gate;
    return this.add({ type: "rejected", stage, reason }, PERSON).fail(stage, type, { cause: reason });
  }

  amend(text, set = {}) {
    return this.add({ type: "amended", text, ...amendmentOf(this.task, set) }, PERSON);
  }

  /** Logs a merge as begun. It brings other tasks' work, and leaves the files at this tree. */
  beginMerge(digit, merge = {}) {
    const { checks } = this.task;
    const clean = { conflicts: [], isSame: true, isAbsorbed: false, contracts: [], reopens: [], checks };
    const commits = { base: oid("b"), commit: oid("d"), subject: "Merge", tasks: ["other"] };
    return this.add({ type: "merging", ...commits, from: this.tree, tree: oid(digit), ...clean, ...merge });
  }

  merge(digit, merge) {
    return this.beginMerge(digit, merge).edit(digit).add({ type: "merged", strays: [], displaced: [] });
  }

  list(...ids) {
    return this.add({ type: "listed", features: ids.map((id) => ({ id, description: `Do ${id}` })) });
  }

  pick(feature) {
    return this.add({ type: "picked", feature, tree: this.tree });
  }

  mark(feature) {
    const proof = { check: "test", tests: [`${feature} works`] };
    return this.add({ type: "marked", feature, proof, tree: this.tree });
  }

  #basisOf(name) {
    const restsOnTree = name === "delivery" || this.stage(name).basis === "tree";
    return restsOnTree ? { kind: "tree", tree: this.tree } : { kind: "none" };
  }
}

export const REVIEWED = `stages:
  implement: { skill: implement, uses: details, exit: [diff, checks] }
  review: { role: auditor, skill: audit, exit: [audit] }
  accept: { gate: Good? }
`;

export const FEATURES = `stages:
  list: { skill: plan, access: read, exit: [features] }
  implement: { each: feature, skill: implement, uses: details, exit: [proof] }
`;

/** The stages of the built-in workflow `feature` before its last gate. */
export const TO_ACCEPT = ["clarify", "locate", "design", "approach", "environment", "implement", "test", "review"];
