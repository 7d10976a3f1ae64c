import { existsSync, mkdirSync, readFileSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { expect } from "vitest";
import { BROKEN_SUM, project } from "./project.ts";

/** Shell commands for a scripted agent. */
export const FIX = "sed -i 's/a - b/a + b/' src/sum.mjs";
export const report = (value) => `cat > "$HOLDSTRUE_REPORT" <<'END'\n${JSON.stringify(value)}\nEND`;
export const raise = (type, cause) => report({ failure: { type, cause } });
export const approve = (...ids) =>
  report({ verdict: "approve", criteria: ids.map((id) => ({ id, met: true, evidence: ["src/sum.mjs:1"] })) });
export const refuse = (finding, more = {}) => report({ verdict: "reject", findings: [finding], ...more });

/** Passes once the sum is right, and starts no Node. */
export const QUICK_CHECK = "grep -q 'a + b' src/sum.mjs || { echo 'Error: the sum is wrong'; exit 1; }";
export const AUDITED = "# Mend the sum\n\n## Acceptance criteria\n- It adds (check: test)\n- It reads well\n";

/** Notes its call and its brief, and plays the stage's next script, or its last one again. In a forest, `NAME.STAGE`'s. */
const AGENT = `part="\${HOLDSTRUE_USE_CASE:+$HOLDSTRUE_USE_CASE.}$HOLDSTRUE_STAGE"
stage="$HOME/agent/$part"
echo "$part" >> "$HOME/agent/calls"
number=$(grep -cx "$part" "$HOME/agent/calls")
export BRIEF="$stage.$number.brief"
cat > "$BRIEF"
if [ -f "$stage.$number.sh" ]; then . "$stage.$number.sh"; elif [ -f "$stage.sh" ]; then . "$stage.sh"; fi`;

/** A project whose sum is broken, and an agent that plays `scripts`: by stage, one or a list of shell commands. */
export function taskProject(
  scripts = {},
  { checks = { test: QUICK_CHECK }, workflow = undefined, files = {}, ...config } = {},
) {
  const own = workflow ? { ".holdstrue/workflows/own.yaml": workflow } : {};
  const repo = project(checks, {
    agents: { scripted: { command: AGENT } },
    ...config,
    tasks: { backoff: "20ms", ...config.tasks },
    files: { "src/sum.mjs": BROKEN_SUM, ...own, ...files },
  });
  if (workflow) expect(repo.holdstrue(["trust"]).stderr).toBe("");

  const folder = join(repo.home, "agent");
  const linesOf = (file) => (existsSync(file) ? readFileSync(file, "utf8").trim().split("\n") : []);
  function play(more) {
    mkdirSync(folder, { recursive: true });
    for (const [stage, written] of Object.entries(more)) {
      const all = [written].flat();
      for (const [index, script] of all.entries())
        writeFileSync(join(folder, index + 1 < all.length ? `${stage}.${index + 1}.sh` : `${stage}.sh`), `${script}\n`);
    }
  }
  play(scripts);

  return Object.assign(repo, {
    play,
    calls: () => linesOf(join(folder, "calls")),
    briefOf: (stage, number = 1) => readFileSync(join(folder, `${stage}.${number}.brief`), "utf8"),
    task(request = "Mend the sum", ...args) {
      const made = repo.holdstrue(["task", "new", "-", "--json", ...(workflow ? ["--workflow", "own"] : []), ...args], {
        input: request,
      });
      expect(made.stderr).toBe("");
      return taskIn(repo, JSON.parse(made.stdout));
    },
  });
}

export function taskIn(repo, { id, branch }) {
  const card = () => repo.json("task", "show", id, "--trace");
  const events = (...types) => card().trace.filter(({ type }) => types.includes(type));
  return {
    id,
    branch,
    card,
    events,
    failures: () => events("failed").map(({ failure }) => failure),
    passed: () => events("passed").map(({ milestone }) => milestone.name),
    /** Its exit code and what it told, beside the card. */
    run(...args) {
      const { status: code, stdout, stderr } = repo.holdstrue(["run", id, "--json", ...args]);
      return { code, stderr, ...(stdout ? JSON.parse(stdout) : {}) };
    },
    delivered: (file) => repo.sh(`git show ${branch}:${file}`),
    changes: () => repo.sh(`git diff --name-only main ${branch}`).split("\n").filter(Boolean),
  };
}

/** Runs a task until its runner is killed, `before` or `after` the event with this number is stored. */
export function crashAt(repo, { id }, number, moment) {
  const env = { NODE_OPTIONS: `--require ${join(import.meta.dirname, "crash.cjs")}`, CRASH_AT: `${number} ${moment}` };
  return repo.holdstrue(["run", id], { env }).status === null;
}

export const DESIGN = {
  boundary: ["src/sum.mjs"],
  design: "Add, and do not subtract.",
  risks: ["Callers may rely on the difference."],
  options: [
    { id: "plus", label: "The operator" },
    { id: "reduce", label: "A fold" },
  ],
  recommendation: "plus",
};

export const REVIEW = { verdict: "approve", release: "Sums are right.", rollback: "Revert the commit." };

/** For the built-in workflow `feature`. */
export const FEATURE = {
  clarify: report({ summary: "It must add." }),
  locate: report({ summary: "One line.", files: ["src/sum.mjs:1"] }),
  design: report(DESIGN),
  implement: FIX,
  review: report(REVIEW),
};
