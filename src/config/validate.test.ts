import { expect, test } from "vitest";
import { DEFAULT_CONFIG } from "./config.ts";
import { DEFAULT_POLICY } from "./policy.ts";
import { configTemplate } from "./template.ts";
import { validateConfig } from "./validate.ts";

const validate = (...contents) =>
  validateConfig(contents.map((content) => ({ name: "config.yaml", bytes: Buffer.from(content) })));
const CLEAN = "inform: true\ngovern:\n  reuse: false\n";

test.each([
  ["clean", CLEAN],
  ["CRLF and a BOM", `\uFEFF${CLEAN.replaceAll("\n", "\r\n")}`],
  ["UTF-16", Buffer.from(`\uFEFF${CLEAN}`, "utf16le")],
  ["a tab", CLEAN.replace("  ", "\t")],
  ["pasted no-break spaces", CLEAN.replaceAll(" ", "\u00a0")],
  ["off", CLEAN.replace("false", "Off")],
  ["a quoted word", CLEAN.replace("false", '"false"')],
  ["a key with nothing after it", CLEAN.replace(" true", "")],
  ["a quoted version", `version: "1"\n${CLEAN}`],
  ["JSON", '{"govern": {"reuse": false}}'],
])("reads a file with %s", (_, content) => {
  expect(validate(content)).toEqual({ config: { ...DEFAULT_CONFIG, policy: { ...DEFAULT_POLICY, reuse: false } } });
});

test.each(["", "# only a comment\n", configTemplate({})])("%j leaves all on", (content) => {
  expect(validate(content)).toEqual({ config: DEFAULT_CONFIG });
});

test("a later file overrides only what it names", () => {
  expect(validate("govern: false", "govern: { hold: true }").config.policy).toEqual({
    inform: true,
    reuse: false,
    nudge: false,
    hold: true,
  });
});

test("the defaults of inform and collect, written out, leave the key of a trusted config as it was", () => {
  const policyOf = (...contents) => JSON.stringify(validate(...contents).config.policy);
  const before = '{"inform":true,"reuse":true,"nudge":true,"hold":true}';

  expect(policyOf("inform: true")).toBe(before);
  expect(policyOf("inform: every-step\ncollect: off", "inform: on-change\ncollect: on")).toBe(before);
  expect(JSON.parse(policyOf("inform: every-step\ncollect: off", "govern: true"))).toMatchObject({
    inform: true,
    everyStep: true,
    collect: false,
  });
});

test.each([
  [
    "checks:\n  lint:\n    run: a\n\tcwd: web",
    "4: what the file means depends on the width of a tab. Indent it with spaces only.",
  ],
  ["inform: always", '1: "inform" must be true, false, every-step or on-change.'],
  ["\ninfrom: true", '2: unknown key "infrom". Did you mean "inform"?'],
  ["govern:\n  hold: true\n  resue: false", '3: unknown key "resue". Did you mean "reuse"?'],
  ["hold: false", '1: unknown key "hold". Indent it below "govern:".'],
  ["govern:\n  hold: maybe", '2: "govern.hold" must be true or false.'],
  ["govern: [hold]", '1: "govern" must be true or false, or have reuse, nudge and hold below it.'],
  ["version: 2", '1: "version" must be 1. For a later format, upgrade holdstrue.'],
  ["inform:false", '1: expected keys with values, such as "inform: true".'],
  ["chekcs:\n  test: npm test", '1: unknown key "chekcs". Did you mean "checks"?'],
  ["checks:\n  test:\n    run: x\n    input: src", '4: unknown key "input". Did you mean "inputs"?'],
  ["checks:\n  test:\n    timeout: 5m", '2: "checks.test" has no "run". Add its command.'],
  ["checks:\n  test:\n  run: npm test", '2: "checks.test" must be a command, or have "run:" below it.'],
  ["checks:\n  test: a\n  timeout: 5m", '3: "timeout" is a key of a check. Indent it below the check\'s name.'],
  ["checks:\n  test: true", '2: "checks.test" must be a command, or have "run:" below it.'],
  ["checks:\n  - npm test", '1: "checks" must be names with their commands, such as "test: npm test", and not a list.'],
  ["checks:\n  my test: x", '2: "my test" cannot name a check. Use one word, such as "unit-tests".'],
  ["checks:\n  a:\n    run: x\n    timeout: soon", '4: "checks.a.timeout" must be a time such as "90s" or "20m".'],
  ["checks:\n  a:\n    run: x\n    timeout: 0", '4: "checks.a.timeout" must be a time such as "90s" or "20m".'],
  ["checks:\n  a:\n    run: x\n    when: later", '4: "checks.a.when" must be stop, push or manual.'],
  [
    "checks:\n  a:\n    run: x\n    cwd: a/../..",
    '4: "checks.a.cwd" must be a folder in the repository, such as "packages/api".',
  ],
  ["checks:\n  a:\n    run: x\n    inputs: [*.ts]", '4: a value that starts with "*" or "!" needs quotes around it.'],
  [
    "checks:\n  a:\n    run: x\n    inputs:\n      - !docs/**",
    '5: a value that starts with "*" or "!" needs quotes around it.',
  ],
  ["checks:\n  a:\n    run: ! grep TODO src", '3: a value that starts with "*" or "!" needs quotes around it.'],
  ["stop: always", '1: "stop" must be strict, off, or a time such as "30s".'],
  ["inform: true\ninform: false", "2: Map keys must be unique. Correct the YAML."],
])("%j gets its line and cause", (content, problem) => {
  expect(validate(content)).toEqual({ problem: `config.yaml:${problem}` });
});

const checkIn = (...contents) => validate(...contents).config.checks[0];

test("fills in a check's defaults, and takes a bare command", () => {
  const check = {
    name: "test",
    run: "npm test",
    cwd: "",
    inputs: [],
    outputs: [],
    timeout: 1_800_000,
    also: [],
    when: "stop",
  };

  expect(checkIn("checks:\n  test: npm test")).toEqual(check);
  expect(checkIn("checks:\r\n\ttest:\r\n\t\trun: npm test\r\n\t\tinputs:\r\n\t\tcwd: ./\r\n")).toEqual(check);
  expect(checkIn("checks:\n  test:\n\trun: npm test\n    when: stop\n")).toEqual(check);
  expect(checkIn(configTemplate({ test: { run: "npm test" } }))).toEqual(check);
});

test.each([
  ["run: true", { run: "true" }],
  ["run: x, inputs: 1.10, also: [yes]", { inputs: ["1.10"], also: ["yes"] }],
  ["run: x, cwd: ./packages\\api/", { cwd: "packages/api" }],
  ["run: x, when: Push", { when: "push" }],
  ["run: x, timeout: 90", { timeout: 90_000 }],
  ["run: x, timeout: 1.5 Minutes", { timeout: 90_000 }],
  ["run: x, timeout: 1h30m", { timeout: 5_400_000 }],
  ["run: x, timeout: 500ms", { timeout: 500 }],
])("reads the check { %s }", (fields, check) => {
  expect(checkIn(`checks: { a: { ${fields} } }`)).toMatchObject(check);
});

test("one person's file changes a check's keys, or switches it off", () => {
  const shared = "checks:\n  lint: npm run lint\n  test: { run: npm test, when: push }\nstop: strict";
  const { checks, stop } = validate(shared, "checks:\n  lint: off\n  test: { timeout: 1m }").config;

  expect(checks).toMatchObject([{ name: "test", run: "npm test", when: "push", timeout: 60_000 }]);
  expect(stop).toBe("strict");
  expect(validate(shared, "stop: no").config.stop).toBe("off");
  expect(validate(shared, "checks:\n  tset: { when: manual }").problem).toContain('Did you mean "test"?');
});

test("one person's file changes an agent's keys and a task's limits", () => {
  const shared = "agents:\n  local: ./agent.sh\n  second: { host: h, turns: 9 }\ntasks: { attempts: 3, cost: $5 }";
  const { agents, tasks } = validate(shared, "agents:\n  second: { model: 4.10 }\ntasks: { lifespan: 30 days }").config;

  expect(agents).toMatchObject([
    { name: "local", command: "./agent.sh" },
    { name: "second", host: "h", turns: 9, model: "4.10" },
  ]);
  expect(tasks.limits).toEqual({ attempts: 3, cost: 5, lifespan: 30 * 86_400_000 });
});

test.each([
  ["tasks:\n  atempts: 3", ':2: unknown key "atempts". Did you mean "attempts"?'],
  ["tasks:\n  cost: lots", ':2: "tasks.cost" must be a number of dollars'],
  ["probes: { db: pg_isready }\ntasks:\n  environment: [bd]", ':3: "tasks.environment" names no probe "bd"'],
  ["agents:\n  local: { command: x, turns: 3 }", ':2: "agents.local" has a "command"'],
])("names the mistake in %j", (content, problem) => {
  expect(validate(content).problem).toContain(problem);
});
