// Replays a project's commits that touch tests, and prints each finding that `check` gives, for someone to judge.
// usage: node bench/findings.mjs FOLDER --check "test=pytest -q" [--check ...] [--commits N] [--skip N]
// FOLDER is a clone with its dependencies installed. It is copied, and stays as it is.
import { execFileSync, spawnSync } from "node:child_process";
import { mkdirSync, mkdtempSync, realpathSync, rmSync, writeFileSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { Command } from "commander";
import { dist } from "./small-repository.mjs";

const TESTS = /(^|\/)(tests?|__tests__|testdata)\/|[._](test|spec)\.\w+$|(^|\/)test_[^/]*$/m;

const command = new Command()
  .argument("<folder>")
  .requiredOption("--check <name=command...>")
  .option("--commits <count>", "how many to replay, the latest first", Number, 50)
  .option("--skip <count>", "how many to pass over first", Number, 0)
  .parse();
const options = command.opts();

const base = realpathSync(mkdtempSync(join(tmpdir(), "holdstrue-findings-")));
const [root, home, temporary] = ["repo", "home", "tmp"].map((name) => join(base, name));
const env = { ...process.env, HOME: home, TMPDIR: temporary, npm_config_update_notifier: "false" };
const git = (...args) => execFileSync("git", args, { cwd: root, env, encoding: "utf8", maxBuffer: 1e9 }).trim();
const holdstrue = (...args) =>
  spawnSync(process.execPath, [join(dist, "holdstrue.cjs"), ...args], {
    cwd: root,
    env,
    encoding: "utf8",
    maxBuffer: 1e9,
  });

function commitsThatTouchTests() {
  const entries = git("log", "--no-merges", "--min-parents=1", "--name-only", "--format=%x00%h %s", "-3000").split(
    "\0",
  );
  const touching = entries.filter((entry) => TESTS.test(entry.slice(entry.indexOf("\n"))));
  return touching.map((entry) => entry.split("\n")[0]);
}

function trustChecks() {
  const checks = Object.fromEntries(options.check.map((each) => each.split(/=(.*)/s).slice(0, 2)));
  mkdirSync(join(root, ".holdstrue"));
  writeFileSync(join(root, ".holdstrue", ".gitignore"), "*\n");
  writeFileSync(join(root, ".holdstrue", "config.yaml"), JSON.stringify({ checks }));
  const { status, stderr } = holdstrue("trust");
  if (status !== 0) throw new Error(stderr);
}

try {
  for (const folder of [home, temporary]) mkdirSync(folder);
  execFileSync("cp", ["-a", realpathSync(command.args[0]), root]);
  trustChecks();

  const commits = commitsThatTouchTests().slice(options.skip, options.skip + options.commits);
  let flagged = 0;
  for (const commit of commits) {
    const [id] = commit.split(" ");
    git("checkout", "--quiet", "--force", id);
    // A later commit's count of tests says nothing of this one.
    rmSync(join(root, ".git/holdstrue/evidence/receipts"), { recursive: true, force: true });
    const check = () => JSON.parse(holdstrue("check", "--json", "--base", `${id}^`).stdout).checks;
    const first = check();
    // It takes two runs to know a file that the tests touch.
    const checks = first.some(({ status }) => status === "stale") ? check() : first;
    const findings = new Set(checks.flatMap((each) => each.findings.map(({ kind, message }) => `${kind}: ${message}`)));

    flagged += Number(findings.size > 0);
    console.log(`${commit.slice(0, 90)} [${checks.map(({ name, status }) => `${name} ${status}`).join(", ")}]`);
    for (const finding of findings) console.log(`    ${finding}`);
  }
  console.log(`${flagged} of ${commits.length} commits have a finding`);
} finally {
  rmSync(base, { recursive: true, force: true });
}
