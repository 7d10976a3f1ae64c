// Compares slices and `git grep -w` with the TypeScript compiler's references, on packages from npm.
// Usage: node bench/slices.mjs [--seed N] [--misses] [PACKAGE@VERSION...]
import { execFileSync } from "node:child_process";
import { mkdirSync, mkdtempSync, readdirSync, realpathSync, rmSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { fileURLToPath } from "node:url";
import { parseArgs } from "node:util";
import { referencesByCompiler } from "./slices-compiler.mjs";
import { draw, score } from "./slices-score.mjs";

/** One is made of classes, and one of functions and computed types. Each ships its source. */
const PACKAGES = ["fabric@6.5.4", "viem@2.21.0"];

/** Makes a repository of a package's TypeScript source, without what was built from it. */
function unpack(name, base) {
  const root = join(base, name.replace(/\W/g, "-"));
  const run = (program, ...args) => execFileSync(program, args, { cwd: root, encoding: "utf8" }).trim();
  mkdirSync(root);
  run(
    "tar",
    "xzf",
    join(base, run("npm", "pack", "--silent", "--pack-destination", base, name)),
    "--strip-components=1",
  );

  const files = readdirSync(root, { recursive: true, withFileTypes: true }).filter((entry) => entry.isFile());
  const paths = files.map(({ parentPath, name }) => join(parentPath, name).slice(root.length + 1)).sort();
  const isSource = (path) => /(?<!\.d)\.ts$/.test(path) && !/(^|\/)(dist[^/]*|node_modules)\//.test(path);
  for (const path of paths) if (!isSource(path) && path !== "package.json") rmSync(join(root, path));
  run("git", "init", "--quiet");
  run("git", "add", "--all");
  return { root, paths: paths.filter(isSource) };
}

export function benchSlices({ packages = PACKAGES, seed = "1", misses = false } = {}) {
  const base = realpathSync(mkdtempSync(join(tmpdir(), "holdstrue-bench-")));
  try {
    for (const name of packages) {
      const { root, paths } = unpack(name, base);
      const symbols = referencesByCompiler(root, paths, (all) => draw(all, seed));
      if (!score(`${name}, ${paths.length} files, seed ${seed}`, root, symbols, misses)) process.exitCode = 1;
    }
  } finally {
    rmSync(base, { recursive: true, force: true });
  }
}

if (process.argv[1] === fileURLToPath(import.meta.url)) {
  const options = { seed: { type: "string" }, misses: { type: "boolean" } };
  const { values, positionals } = parseArgs({ options, allowPositionals: true });
  benchSlices({ ...values, packages: positionals.length > 0 ? positionals : undefined });
}
