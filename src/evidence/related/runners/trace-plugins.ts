/** Each of these prints a line for every test or file that has run, with the functions that it executed. */

/** It stands before the JSON of such a line. Output gets out of any sandbox, where a file might not. */
export const TRACE_MARK = "##holdstrue-trace ";

export const PYTEST_TRACER_NAME = "holdstrue_trace";

export const PYTEST_TRACER = `import cProfile
import json
import os
import time

import pytest

LIBRARIES = (os.path.dirname(os.__file__) + os.sep, "<")


def begin():
    profile = cProfile.Profile(subcalls=False, builtins=False)
    profile.enable()
    return profile


def end(profile):
    profile.disable()
    executed = {}
    for entry in profile.getstats():
        path = getattr(entry.code, "co_filename", "<")
        if not path.startswith(LIBRARIES) and "site-packages" not in path:
            executed.setdefault(path, []).append(entry.code.co_firstlineno)
    return executed


def report(config, **run):
    config.get_terminal_writer().line("${TRACE_MARK}" + json.dumps(run))


loading = begin()


def pytest_collection_finish(session):
    report(session.config, executed=end(loading))


@pytest.hookimpl(hookwrapper=True, tryfirst=True)
def pytest_runtest_protocol(item):
    start = time.perf_counter()
    profile = begin()
    yield
    executed = end(profile)
    ms = (time.perf_counter() - start) * 1000

    file = str(getattr(item, "path", None) or item.fspath)
    test = item.nodeid.partition("::")[2].partition("[")[0]
    report(item.config, file=file, test=test, ms=ms, executed=executed)
`;

/** V8 gives the places of functions in the compiled text, so their names stand for them. */
const PRINT_V8 = `function print(file, ms, scripts) {
  const own = scripts.filter(({ url }) => /^(file:|\\/)/.test(url) && !url.includes("/node_modules/"));
  const executed = own.map(({ url, functions }) => [
    url.startsWith("file:") ? fileURLToPath(url) : url,
    functions.filter(({ ranges }) => ranges[0].count > 0).map(({ functionName }) => functionName),
  ]);
  const line = JSON.stringify({ file, ms, executed: Object.fromEntries(executed) });
  process.stdout.write("\\n${TRACE_MARK}" + line + "\\n");
}`;

/** A provider of coverage, whose first three functions run in the workers. */
export const VITEST_TRACER = `import { Session } from "node:inspector/promises";
// A test may leave a stub in place of the global.
import process from "node:process";
import { fileURLToPath } from "node:url";

${PRINT_V8}

// A worker may load this module anew for each call.
const own = (process[Symbol.for("holdstrue.trace")] ??= {});

export default {
  async startCoverage() {
    own.start = process.uptime();
    if (own.session) return;

    own.session = new Session();
    own.session.connect();
    await own.session.post("Profiler.enable");
    await own.session.post("Profiler.startPreciseCoverage", { callCount: true, detailed: false });
  },

  async takeCoverage() {
    const { result } = await own.session.post("Profiler.takePreciseCoverage");
    const ms = (process.uptime() - own.start) * 1000;
    own.start = process.uptime();
    const scripts = result.filter(({ url }) => !/^node:|\\/node_modules\\//.test(url));
    return { file: globalThis.__vitest_worker__.filepath, ms, scripts };
  },

  stopCoverage() {},

  getProvider() {
    let options;
    return {
      name: "holdstrue",
      initialize({ config }) {
        options = config.coverage;
      },
      resolveOptions: () => options,
      clean() {},
      onAfterSuiteRun: ({ coverage }) => coverage && print(coverage.file, coverage.ms, coverage.scripts),
      generateCoverage() {},
      reportCoverage() {},
    };
  },
};
`;

/** A reporter, for a run with V8's coverage. */
export const JEST_TRACER = `const { fileURLToPath } = require("node:url");

${PRINT_V8}

module.exports = class {
  onTestResult({ path }, { perfStats, v8Coverage = [] }) {
    print(path, perfStats.runtime, v8Coverage.map(({ result }) => result));
  }
};
`;

/** `go test -exec` starts this in a package's folder. Go counts coverage by the process, so each test gets its own. */
export const GO_TRACER = `const { spawnSync } = require("node:child_process");
const { existsSync, readdirSync, readFileSync, rmSync } = require("node:fs");
const { dirname, join, resolve } = require("node:path");

const [moduleName, binary, ...given] = process.argv.slice(2);
const args = given.filter((arg) => !/^-test\\.(run|v|gocoverdir|coverprofile)=/.test(arg));
const pattern = given.find((arg) => arg.startsWith("-test.run="))?.slice("-test.run=".length) ?? ".";
const profile = binary + ".cover";

const rootAbove = (folder) => (folder === "/" || existsSync(join(folder, "go.mod")) ? folder : rootAbove(dirname(folder)));
const root = rootAbove(process.cwd());
const sources = readdirSync(".").filter((name) => name.endsWith("_test.go")).map((name) => [name, readFileSync(name, "utf8")]);

for (const test of spawnSync(binary, ["-test.list=" + pattern], { encoding: "utf8" }).stdout.split("\\n")) {
  const source = sources.find(([, text]) => text.includes("\\nfunc " + test + "("));
  if (!source || test.startsWith("Benchmark")) continue;

  const start = performance.now();
  spawnSync(binary, ["-test.run=^" + test + "$", "-test.coverprofile=" + profile, ...args], { stdio: "ignore" });
  const ms = performance.now() - start;

  const executed = {};
  const blocks = existsSync(profile) ? readFileSync(profile, "utf8") : "";
  for (const [, path, line] of blocks.matchAll(/^(.+):(\\d+)\\.\\S+ \\d+ [1-9]\\d*$/gm))
    (executed[root + path.slice(moduleName.length)] ??= []).push(Number(line));
  rmSync(profile, { force: true });
  console.log("${TRACE_MARK}" + JSON.stringify({ file: resolve(source[0]), test, ms, executed }));
}
`;
