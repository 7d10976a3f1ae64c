/** The readers of task files and of project files are fuzzed beside their source. */
import { mkdtempSync, rmSync, writeFileSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import fc from "fast-check";
import { afterAll, expect, test } from "vitest";
import { validateConfig } from "../../src/config/validate.ts";
import { errorsIn, excerptOf, refusalIn } from "../../src/evidence/checks/diagnosis.ts";
import { readOutput, readReport } from "../../src/evidence/reports/read.ts";
import { weakenings } from "../../src/evidence/test-source/weakenings.ts";
import { readReview } from "../../src/facts/reviews/read.ts";
import { reportIn } from "../../src/hosts/drivers/final-report.ts";
import { HOOKS } from "../../src/hosts/hooks/all.ts";
import { PLUGIN_HOOKS } from "../../src/hosts/hooks/all-plugins.ts";
import { HOST_FORMATS } from "../../src/hosts/recordings/all.ts";
import { parseUnit } from "../../src/knowledge/code/outline.ts";
import { parseKnowledge } from "../../src/knowledge/root.ts";
import { declarationsIn } from "../../src/knowledge/trunk/read.ts";
import { RESEARCH_FORMATS } from "../../src/replay/formats/all.ts";
import { ValueSplitter } from "../../src/replay/values.ts";
import { formatOf } from "../../src/setup/formats/settings-file.ts";
import { parseShell } from "../../src/shell/parse.ts";
import { runsIn } from "../../src/shell/runs.ts";
import { readRequest } from "../../src/tasks/markdown/read.ts";
import { redact } from "../../src/text/secrets.ts";
import { filesIn as filesInDiff } from "../../src/web/diff.ts";
import { readPlan } from "../../src/workflow/forest/read.ts";
import { readWorkflow } from "../../src/workflow/read.ts";
import { readReport as readAgentReport } from "../../src/workflow/report.ts";
import { readSkill } from "../../src/workflow/skill.ts";
import { play } from "../kit/recording.ts";
import { DESIGN, REVIEW } from "../kit/tasks.ts";
import { mutatedText, mutatedValue, unlessHung } from "./fuzz/mutation.ts";
import * as samples from "./fuzz/samples.ts";

const numRuns = Number(process.env.FUZZ_RUNS ?? 60);
const seed = Number(process.env.FUZZ_SEED ?? 1);

const scratch = mkdtempSync(join(tmpdir(), "holdstrue-fuzz-"));
afterAll(() => rmSync(scratch, { recursive: true }));

/** What the engine and the libraries throw is of other classes, or has a code. */
const OUR_ERRORS = ["Error", "ShapeError", "SettingsError"];
const NEVER = /(?!)/;
const WITH_LINE = /^[\w./-]+:\d+: [^\n]+$/;
const ONE_LINE = /^[^\n]+$/;

/** Each sample must be read as it is. Mutated, it is read, or refused by an error of ours that matches `refusal`. */
function fuzz(name, inputs, read, refusal = NEVER) {
  test(name, { timeout: 60_000 + numRuns * 200 }, async () => {
    const keyed = Object.entries(inputs);
    for (const [key, sample] of keyed) await read(sample, key);

    const mutated = keyed.map(([key, sample]) =>
      fc.tuple(typeof sample === "string" ? mutatedText(sample) : mutatedValue(sample), fc.constant(key)),
    );
    const isHarmless = fc.asyncProperty(fc.oneof(...mutated), async ([input, key]) => {
      try {
        await unlessHung(() => read(input, key));
      } catch (error) {
        const isOurs = OUR_ERRORS.includes(error.constructor.name) && error.code === undefined;
        if (!isOurs || !refusal.test(error.message) || /Cannot read prop|is not a function/.test(error.message))
          throw error;
      }
    });
    await expect(fc.assert(isHarmless, { seed, numRuns, endOnFailure: true })).resolves.toBeUndefined();
  });
}

const source = (text) => ({ name: "input", bytes: Buffer.from(text) });
const textOf = (input) => (typeof input === "string" ? input : JSON.stringify(input));
const asValuesAndText = (values) => [...values, ...values.map((value) => JSON.stringify(value, undefined, 1))];

const checks = ["test", "lint"].map((name) => ({ name, run: `npm run ${name}`, also: [] }));
const workflows = samples.filesIn("builtin/workflows", /\.yaml$/);
const skills = samples.filesIn("builtin/skills", /SKILL\.md$/);
const known = { checks: ["test"], agents: [], skills: skills.map((text) => /^name: (.+)/m.exec(text)[1]) };

function readConfig(text) {
  const { problem } = validateConfig([source(text)]);
  if (problem) throw new Error(problem);
}

fuzz(
  "configs",
  ["configuration", "checks", "agents"].map((page) => samples.exampleIn(page, "yaml")),
  readConfig,
  WITH_LINE,
);
fuzz("workflows", workflows, (text) => readWorkflow("own", source(text), known), WITH_LINE);
fuzz("skills", skills, (text) => readSkill(source(text)), WITH_LINE);
fuzz("requests", [samples.REQUEST], (text) => readRequest(source(text), checks), WITH_LINE);
fuzz(
  "knowledge.yaml",
  [samples.exampleIn("knowledge", "yaml")],
  (text) => parseKnowledge(Buffer.from(text)),
  WITH_LINE,
);
fuzz(
  "forest files",
  [samples.exampleIn("forests", "yaml")],
  (text) => readPlan(source(text), { checks, workflows: ["fix", "feature"] }),
  WITH_LINE,
);
fuzz(
  "reviews",
  [...asValuesAndText(samples.REVIEWS), samples.FINDINGS],
  (input) => readReview(Buffer.from(textOf(input))),
  ONE_LINE,
);

const stages = workflows.flatMap((text) => readWorkflow("own", source(text), known).contract.stages);
fuzz(
  "agents' reports",
  asValuesAndText([DESIGN, { ...REVIEW, criteria: [{ id: "C1", met: true, evidence: ["a.ts:1"] }] }]),
  (input) => {
    reportIn(`Done.\n\`\`\`json\n${textOf(input)}\n\`\`\``);
    for (const stage of stages) readAgentReport(textOf(input), stage, {});
  },
);

const surroundings = { home: "/home/me", typeOf: () => "folder", ownerOf: () => "/p", list: () => ["a.ts", "b.ts"] };
fuzz("shell commands, with their patches and sed scripts", samples.COMMANDS, (text) => {
  parseShell(text, "/p", surroundings);
  runsIn(text, "/p", surroundings);
});
fuzz("git's diffs", [samples.DIFF], filesInDiff);

fuzz("the output of test runners", samples.filesIn("test/reports", /\.txt$/), (text) => {
  const reader = readOutput(() => undefined);
  for (const line of text.split("\n")) reader.line(line);
  reader.result();
  for (const read of [redact, excerptOf, errorsIn, refusalIn]) read(text);
});

function readReportFile(text) {
  writeFileSync(join(scratch, "report"), text);
  readReport(join(scratch, "report"), () => undefined);
}
fuzz("JUnit and TAP", samples.filesIn("test/reports", /\.(xml|tap)$/), readReportFile, ONE_LINE);

fuzz("test files", samples.TEST_FILES, (after, path) =>
  weakenings([{ path, before: samples.TEST_FILES[path], after }]),
);
fuzz("contracts", samples.CONTRACTS, (text, path) => declarationsIn(path, text));
fuzz("code", samples.TEST_FILES, (text, path) => parseUnit(path, text));

function editSettings(text, file) {
  const format = formatOf(file);
  const added = format.add(text, [{ event: "Stop", handler: { type: "command", command: "holdstrue hook claude" } }]);
  format.hooks(added);
  format.remove(added, ["personal", "team"], format.empties(text));
}
fuzz("hosts' settings", samples.SETTINGS, editSettings, ONE_LINE);

const hosts = new Map([...HOOKS, ...PLUGIN_HOOKS]);
const payloads = Object.fromEntries(samples.PAYLOADS.map(([host, payload], index) => [`${host} ${index}`, payload]));
fuzz("hook payloads", payloads, (payload, key) => hosts.get(key.split(" ")[0]).read(payload), /^The (payload|plugin) /);

const FORMATS = [...HOST_FORMATS, ...RESEARCH_FORMATS];
for (const [name, values] of Object.entries(samples.RECORDINGS))
  fuzz(`recordings of ${name}`, [values], (mutated) => {
    for (const format of FORMATS) format.matches(mutated);
    play(
      FORMATS.find((format) => format.matches(values)),
      mutated,
    );
  });

const recordings = Object.values(samples.RECORDINGS).map((values) =>
  values.map((value) => JSON.stringify(value)).join("\n"),
);
fuzz("streams of JSON", recordings, (text) => {
  const splitter = new ValueSplitter(() => undefined);
  splitter.take(text.slice(0, 100));
  splitter.preview(50);
  splitter.take(text.slice(100));
  splitter.end();
});

test("code that crashes tree-sitter is left out, and the next file is read", async () => {
  const sound = samples.TEST_FILES["test_a.py"];
  const before = await parseUnit("a.py", sound);

  expect(
    await parseUnit("a.py", sound.replace(" == 1", `${"/*".repeat(50)}${"`".repeat(9000)}${"/*".repeat(3000)} == 1`)),
  ).toBeUndefined();
  expect(await parseUnit("a.py", sound)).toEqual(before);
});

test("YAML and settings that nest deeper than the stack are refused", () => {
  expect(() => readConfig(`checks: ${"a: ".repeat(3000)}`)).toThrow(WITH_LINE);
  expect(() => editSettings("[".repeat(100_000), "settings.json")).toThrow("nested too deeply");
});
