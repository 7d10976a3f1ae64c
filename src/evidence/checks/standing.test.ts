import { chmodSync, existsSync, readFileSync, rmSync, statSync, symlinkSync, utimesSync, writeFileSync } from "node:fs";
import fc from "fast-check";
import { describe, expect, test } from "vitest";
import { counting, project, SUM } from "../../../test/kit/project.ts";
import { validateConfig } from "../../config/validate.ts";
import { openRepo } from "../../session/live.ts";
import { scan } from "../../tree/scan.ts";
import { findWorktree } from "../../workspace/repository.ts";
import { runCheck } from "./run.ts";
import { judge } from "./standing.ts";

/** A project whose first check is run and judged in this process. */
function checked(check = "exit 0", options = undefined) {
  const repo = project({ test: check }, options);
  const opened = openRepo(findWorktree(repo.root), { home: repo.home, validateConfig }, Date.now() + 600_000);
  const [named] = opened.config.checks;
  const now = () => {
    const { status, changed } = judge(opened, scan(opened)).standingOf(named);
    return [status, ...changed].join(" ");
  };
  const run = () =>
    runCheck(opened, named, Infinity, { by: { kind: "person" }, signal: new AbortController().signal }).then(now);
  return { repo, opened, now, run };
}

describe("a receipt", () => {
  test("stays current through a commit, a plan page and an ignored file, and a new source file is named", async () => {
    const { repo, now, run } = checked("exit 0", { files: { ".gitignore": "dist\n" } });
    repo.write("src/new.mjs", "");
    await run();
    repo.sh("git add -A && git commit -qm work && touch README.md");
    repo.write(".holdstrue/plans/active/task.md", "# Plan\n");
    repo.write("dist/out.js", "");
    expect(now()).toBe("passed");

    repo.write("src/newer.mjs", "");
    expect(now()).toBe("stale src/newer.mjs");
  });

  test("goes by content: an edit of the same size and mtime is stale, and undoing it is current", async () => {
    const { repo, now, run } = checked();
    await run();
    const { atime, mtime } = statSync(repo.path("src/sum.mjs"));
    repo.write("src/sum.mjs", SUM.replace("+", "-"));
    utimesSync(repo.path("src/sum.mjs"), atime, mtime);
    expect(now()).toBe("stale src/sum.mjs");

    repo.write("src/sum.mjs", SUM);
    expect(now()).toBe("passed");
  });

  test.each([
    ["a mode", (repo) => chmodSync(repo.path("README.md"), 0o755)],
    ["a link", (repo) => symlinkSync("README.md", repo.path("link"))],
    ["a name that is not UTF-8", (repo) => writeFileSync(Buffer.from(`${repo.root}/caf\xe9`, "latin1"), "")],
    ["a name with a line feed", (repo) => repo.write("a\nb", "")],
    [
      "a file that git is told to assume unchanged",
      (repo) => repo.sh("git update-index --assume-unchanged README.md; echo >> README.md"),
    ],
    ["a file in a submodule", (repo) => repo.write("lib/inner.txt", "changed")],
  ])("goes stale with %s", async (_, change) => {
    const { repo, now, run } = checked();
    repo.sh(
      "git init -q lib && cd lib && echo > inner.txt && git add . && git commit -qm inner && cd .. && git add lib 2>&1",
    );
    expect(await run()).toBe("passed");
    change(repo);

    expect(now()).toMatch(/^stale \S/);
  });

  test("counts only in its own worktree, and another worktree inside it is no change", async () => {
    const { repo, now, run } = checked();
    await run();
    repo.sh("git worktree add -q inside");

    expect(now()).toBe("passed");
    expect(
      JSON.parse(repo.holdstrue(["check", "--status", "--json"], { cwd: repo.path("inside") }).stdout).checks[0].status,
    ).toBe("missing");
  });

  test("gives way to a later failure on the same files", async () => {
    const { repo, run } = checked("test ! -e .git/flake");
    await run();
    repo.write(".git/flake", "");

    expect(await run()).toBe("failed");
  });

  test("is current again after a change of more files than a tree holds as differences", async () => {
    const { repo, now, run } = checked();
    await run();
    repo.sh("mkdir many && cd many && touch $(seq 600)");
    expect(now().split(" ")).toHaveLength(601);

    repo.sh("rm -r many");
    expect(now()).toBe("passed");
  });

  test("is current exactly when the files are as one run found them", async () => {
    const { repo, opened, now, run } = checked();
    const names = ["a.ts", "b.ts", "deep/c.ts"];
    const state = () =>
      names.map((name) => (existsSync(repo.path(name)) ? readFileSync(repo.path(name), "utf8") : "-")).join();
    const step = fc.tuple(
      fc.constantFrom("x", "y", "x", "y", "remove", "run", "stage", "forget"),
      fc.constantFrom(...names),
    );
    const passed = new Set();

    for (const [action, name] of fc.sample(step, { seed: 3, numRuns: 150 })) {
      if (action === "run") passed.add(await run().then(state));
      else if (action === "remove") rmSync(repo.path(name), { force: true });
      else if (action === "stage") repo.sh("git add -A");
      else if (action === "forget" && name === "a.ts") opened.evidenceStore.write("hashes.bin", "damaged");
      else if (action !== "forget") repo.write(name, action);
      expect(now() === "passed").toBe(passed.has(state()));
    }
  });
});

describe("inputs", () => {
  test.each([
    [["src/**"], "src/deep/.hidden", "README.md"],
    [["./src/"], "src/new.ts", "lib/src/new.ts"],
    [["*.mjs"], "lib/new.mjs", "lib/new.ts"],
    [["src\\**\\*.{mjs,ts}"], "src/new.ts", "src/new.md"],
    [["!*.md"], "anything", "docs/new.md"],
    [["src", "!src/generated"], "src/new.ts", "src/generated/new.ts"],
  ])("%j cover %s and not %s", async (inputs, inside, outside) => {
    const { repo, now, run } = checked({ run: "exit 0", inputs });
    await run();
    repo.write(outside, "");
    repo.write(inside, "");

    expect(now()).toBe(`stale ${inside}`);
  });

  test("may start from the check's folder, and the script behind it always counts", async () => {
    const files = { "web/Makefile": "lint:\n\ttrue\n", "web/lib/a.ts": "" };
    const { repo, now, run } = checked({ run: "make lint", cwd: "web", inputs: "lib/*.ts" }, { files });
    await run();
    repo.sh("echo >> web/lib/a.ts; echo >> web/Makefile; echo >> README.md");

    expect(now()).toBe("stale web/Makefile web/lib/a.ts");
  });

  test("that match no file prove nothing", async () => {
    expect(await checked({ run: "exit 0", inputs: "scr/**" }).run()).toBe("unknown");
  });
});

describe("a check's own files", () => {
  test.each(["stamp", ".cache/state.js", "coverage/lcov.info", "dist/index.js", "src/__pycache__/a.pyc", "report.txt"])(
    "%s does not keep it from passing, new, rewritten or committed",
    async (file) => {
      const { repo, run } = checked(`mkdir -p $(dirname ${file}); echo $RANDOM$$ > ${file}`);
      expect([await run(), await run()]).toEqual(["passed", "passed"]);

      repo.sh("git add -A && git commit -qm outputs");
      expect(await run()).toBe("passed");
    },
  );

  test.each([
    ["stamp", false, 2],
    [".test_durations", true, 2],
    ["test-report.yaml", false, 1],
  ])("%s (tracked: %s) is known after %i runs, and from then on", async (file, tracked, runs) => {
    const { repo, run } = checked(`${counting("run")}; echo $$ > ${file}`, { files: tracked ? { [file]: "" } : {} });

    expect([await run(), repo.runs().length]).toEqual(["passed", runs]);
    expect([await run(), repo.runs().length]).toEqual(["passed", runs + 1]);
  });

  test.each(["src/reports/page.html", "src/cache.json", "src/cache/lru.js", "src/build/plan.js", "data.txt"])(
    "an edit to %s is not taken for one",
    async (file) => {
      const files = file.endsWith(".js") ? {} : { [file]: "" };
      const { run } = checked(`mkdir -p $(dirname ${file}); echo $$ > ${file}`, { files });

      expect(await run()).toBe(`stale ${file}`);
    },
  );

  test("a new file that someone else made during a run is judged by a second run", async () => {
    expect(await checked("test ! -e tsconfig.json && touch tsconfig.json").run()).toBe("failed");
  });

  test("a source file is never taken for one, unless the config says so", async () => {
    const generate = "echo // $$ > src/sum.mjs";
    const undeclared = checked(generate);
    expect([await undeclared.run(), await undeclared.run()]).toEqual(["stale src/sum.mjs", "stale src/sum.mjs"]);

    const { repo, now, run } = checked({ run: generate, outputs: "src/sum.mjs" });
    expect(await run()).toBe("passed");
    repo.write("src/sum.mjs", "// by hand");
    expect(now()).toBe("stale src/sum.mjs");
  });

  test("leave other checks current if they are reports, and have them run again if they are code", () => {
    const repo = project({ lint: "exit 0", test: "echo $$ > results.json", build: "mkdir -p dist; echo > dist/a.js" });

    expect(repo.check().code).toBe(0);
    expect(repo.check("--force", "test").code).toBe(0);
    expect(repo.check("--status").code).toBe(0);
  });
});
