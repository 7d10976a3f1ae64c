// Compares slices with go/types and with Jedi, on packages of Debian 12. Needs apt-get, dpkg and python3.
// Usage: node bench/slices-debian.mjs [--misses]
import { execFileSync } from "node:child_process";
import { cpSync, mkdtempSync, readdirSync, realpathSync, rmSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { fileURLToPath } from "node:url";
import { draw, score } from "./slices-score.mjs";

const PACKAGES = `golang-1.19-go golang-1.19-src golang-github-spf13-cobra-dev golang-github-spf13-pflag-dev
  python3-jedi python3-parso python3-rich`.split(/\s+/);

const beside = (name) => fileURLToPath(new URL(name, import.meta.url));
const misses = process.argv.includes("--misses");
const base = realpathSync(mkdtempSync(join(tmpdir(), "holdstrue-bench-")));
const env = {
  PATH: process.env.PATH,
  HOME: base,
  GOPATH: join(base, "usr/share/gocode"),
  GOROOT: join(base, "usr/lib/go-1.19"),
  GO111MODULE: "off",
  CGO_ENABLED: "0",
  PYTHONPATH: join(base, "usr/lib/python3/dist-packages"),
};
const run = (cwd, [program, ...args], input = "") => execFileSync(program, args, { cwd, env, input, maxBuffer: 1e9 });

function repositoryOf(name, source, folder) {
  const root = join(base, name);
  cpSync(source, join(root, folder), { recursive: true });
  run(root, ["sh", "-c", "git init -q && git add -A"]);
  return root;
}

try {
  execFileSync("apt-get", ["download", "-qq", ...PACKAGES], { cwd: base, stdio: "pipe" });
  for (const archive of readdirSync(base)) run(base, ["dpkg", "-x", archive, "."]);

  const cobra = repositoryOf("cobra", join(env.GOPATH, "src/github.com/spf13/cobra"), ".");
  const symbols = JSON.parse(run(cobra, [join(env.GOROOT, "bin/go"), "run", beside("slices-go.go")]));
  // The checker reads one package, as it is built for this system.
  const checked = new Set(
    symbols.flatMap(({ own, expected }) => [own, ...expected]).map((place) => place.split(":")[0]),
  );
  const others = `${run(cobra, ["git", "ls-files", "*.go"])}`.split("\n").filter((path) => path && !checked.has(path));
  run(cobra, ["git", "rm", "-qf", ...others]);
  score("cobra (Go)", cobra, draw(symbols, "1"), misses);

  const rich = repositoryOf("rich", join(env.PYTHONPATH, "rich"), "rich");
  const jedi = (input) => JSON.parse(run(rich, ["python3", beside("slices-python.py")], input));
  score("rich (Python)", rich, jedi(JSON.stringify(draw(jedi(), "1"))), misses);
} finally {
  rmSync(base, { recursive: true, force: true });
}
