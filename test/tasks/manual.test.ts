/** Runs the commands that the manual shows, page by page and in order, with a scripted agent in a small project. */
import { join } from "node:path";
import { expect, test } from "vitest";
import { writtenKey } from "../../src/config/keys.ts";
import { DOCS, readPage } from "../kit/manual.ts";
import { HOLDSTRUE, lines } from "../kit/repository.ts";
import { FEATURE, FIX, report, taskProject } from "../kit/tasks.ts";
import { deviceOf, teamOf } from "../kit/team.ts";

const PAGES = ["README.md", ...DOCS];

/** A synopsis is in a `text` block, and is held against the help in test/manual.test.ts. */
function commandsOn(page) {
  const blocks = [...readPage(page).matchAll(/^```sh\n([\s\S]*?)^```/gm)];
  return blocks.flatMap(([, block]) => block.split("\n")).filter((line) => line.trim() !== "");
}

/** By pattern, where a command is run instead. */
const ELSEWHERE = [
  [/^npm |^cd /, "test/install"],
  [/^holdstrue (ui|demo --ui)\b/, "test/ui"],
  [/--temporal/, "test/cluster"],
  [/^gemini |eval suite\.yaml --agent claude --max-cost/, "test/hosts"],
  [/^holdstrue eval example/, "test/tasks/eval.test.ts"],
];

const useCase = (title) => ({
  title,
  flow: ["Ask"],
  failures: ["Too late"],
  rollback: "Nothing is lost",
  criteria: ["It works (check: test)"],
});
const SCRIPTS = {
  ...FEATURE,
  design: report({
    boundary: ["src/"],
    design: "Add.",
    risks: [],
    options: [{ id: "online", label: "With no lock" }],
    recommendation: "online",
  }),
  implement: `${FIX}; echo $HOLDSTRUE_TASK > src/$HOLDSTRUE_TASK.txt`,
  plan: report({ forest: { title: "Refunds", goal: "Refunds", tasks: { ask: useCase("Ask"), pay: useCase("Pay") } } }),
  ...Object.fromEntries(["ask", "pay"].map((name) => [`${name}.implement`, `echo ${name} > ${name}.txt`])),
};
const FILES = {
  "src/pay.ts": `export const refundAmount = 1;\n${lines(60)}`,
  "src/config.ts": "export const MAX_RETRY = 3;\n",
  "fix-retry.md": "# Fix the retry\n",
  "spec.md": "# Refunds\n\nCustomers ask for refunds, and clerks pay them.\n",
  "suite.yaml": "{ repository: src, tasks: { one: { request: Work, length: short, hidden: { done: 'false' } } } }\n",
};
const COMMENT = {
  path: "src/pay.ts",
  line: 3,
  body: "Name it better",
  user: { login: "reviewer" },
  diff_hunk: "@@ -2,0 +3,1 @@\n+const value2 = compute(2);",
};

/** `claude` stands for a host that is installed, and is never started on a task. */
const PROGRAMS = {
  holdstrue: `exec node ${HOLDSTRUE} "$@"`,
  gh: `if [ $1 = api ]; then printf %s '${JSON.stringify([COMMENT])}'; else cat; fi`,
  claude: "exit 1",
};

function atGate(repo) {
  expect(repo.task("Mend the sum", "--workflow", "feature").run().code).toBe(3);
}

function withSession(repo) {
  const row = {
    type: "user",
    cwd: repo.root,
    sessionId: "one",
    uuid: "1",
    message: { role: "user", content: "Hello" },
  };
  const reply = {
    ...row,
    type: "assistant",
    uuid: "2",
    parentUuid: "1",
    message: { id: "m", role: "assistant", content: [{ type: "text", text: "Hello" }] },
  };
  for (const folder of ["runs", join(repo.home, ".claude/projects", repo.root.replace(/\W/g, "-"))])
    repo.write(join(folder, "one.jsonl"), `${JSON.stringify(row)}\n${JSON.stringify(reply)}\n`);
}

function withLoss(repo) {
  repo.person("echo idea > NOTES.md");
  repo.holdstrue(["exec", "--session", "one", "--", "echo NOTES.md | xargs rm"]);
}

/** Two people decide one gate in two ways. */
function withFork(repo) {
  atGate(repo);
  repo.sync();
  const [other] = repo.clones;
  const [{ id }] = repo.json("task", "list").tasks;
  other.sync();
  other.holdstrue(["gate", "approve", id]);
  repo.holdstrue(["gate", "reject", id, "--reason", "No"]);
  other.sync();
  repo.holdstrue(["sync"]);
}

/** By pattern, what a page takes for granted before the first command that fits. */
const GIVEN = [
  [/^holdstrue replay/, withSession],
  [/^holdstrue restore/, withLoss],
  [/^holdstrue fact verify/, (repo) => repo.sh("sed -i '45s/$/ changed/' src/pay.ts")],
  [/^holdstrue key (show|trust)/, (repo) => Object.assign(repo, teamOf(repo, 1))],
  [
    /^holdstrue (gate show ID$|task export|sync +#)/,
    (repo) => repo.json("task", "list").tasks.length > 0 || atGate(repo),
  ],
  [/^holdstrue gate reject/, atGate],
  [/^holdstrue task settle ID +#/, withFork],
  [/^holdstrue run FOREST/, (repo) => repo.holdstrue(["gate", "approve", ".holdstrue/forests/refunds.yaml"])],
];

/** The ids that a page makes up stand for the latest task, forest and fact. */
function filledIn(command, repo) {
  const made = /\b(ID|BRANCH|FOREST|t4k2\w*|f3k9x2ab)\b/.test(command.split("#")[0]) ? repo.json("task", "list") : {};
  const [task, forest] = [made.tasks?.[0], made.forests?.[0]];
  return command
    .replace(/ +#.*/, "")
    .replace(/\b(ID|t4k2\w*)\b/g, () => task.id)
    .replace(/\b(FOREST|f3k9x2ab)\b/g, () => forest.id)
    .replace(/\bFACT\b/, () => repo.json("fact", "list").facts[0].id)
    .replace(/\bBRANCH\b/, () => task.branch)
    .replace(/\bKEY\b|ed25519:\w+…/, () => writtenKey(deviceOf(repo.clones[0])));
}

/** `doctor` says no, since no real host is here. A fork and a gate wait for a person. */
const exitCodesOf = (command) =>
  /^holdstrue doctor/.test(command) ? [1] : /^holdstrue (run|plan|task settle)/.test(command) ? [0, 3] : [0];

const SHOWN = PAGES.map((page) => [
  page,
  commandsOn(page).filter((line) => !ELSEWHERE.some(([pattern]) => pattern.test(line))),
]);

test.each(SHOWN.filter(([, commands]) => commands.length > 0))("%s", (_, commands) => {
  const repo = taskProject(SCRIPTS, { checks: { test: { run: "true", related: "true {files}" } }, files: FILES });
  for (const [name, script] of Object.entries(PROGRAMS)) repo.write(`../bin/${name}`, `#!/bin/sh\n${script}\n`);
  repo.sh("chmod +x ../bin/*");
  repo.env.PATH += `:${repo.base}/bin`;

  const waiting = new Set(GIVEN);
  for (const command of commands) {
    for (const given of waiting) if (given[0].test(command) && waiting.delete(given)) given[1](repo);

    const { status, stdout, stderr } = repo.run("bash", ["-o", "pipefail", "-c", filledIn(command, repo)]);
    expect(exitCodesOf(command), `${command}\n${stdout}${stderr}`).toContain(status);
  }
});
