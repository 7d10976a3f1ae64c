// What a person could run after an edit without holdstrue. Each is started directly, with no package manager before it.
import { existsSync, readFileSync } from "node:fs";
import { dirname, join } from "node:path";
import { languageOf } from "./functions.mjs";

/** `failure` is the first line that shows one. A peer that `isWhole` runs every test unless one fails. */
const PEERS = [
  {
    name: "vitest related",
    language: "script",
    marks: ["node_modules/.bin/vitest"],
    argv: (files) => ["node_modules/.bin/vitest", "related", ...files, "--run", "--bail=1", "--passWithNoTests"],
    failure: /\| \d+ failed\b|^ FAIL /m,
  },
  {
    name: "jest --findRelatedTests",
    language: "script",
    marks: ["node_modules/.bin/jest"],
    argv: (files) => ["node_modules/.bin/jest", "--findRelatedTests", ...files, "--bail", "--passWithNoTests"],
    failure: /^ ?FAIL /m,
  },
  {
    name: "pytest -x",
    language: "python",
    marks: ["pytest.ini", "pyproject.toml", "setup.cfg", "setup.py", "tox.ini", "conftest.py"],
    argv: () => ["python3", "-m", "pytest", "-x"],
    failure: /^=+ (FAILURES|ERRORS) =+$/m,
    isWhole: true,
  },
  {
    name: "go test -failfast",
    language: "go",
    marks: ["go.mod"],
    argv: () => ["go", "test", "-failfast", "./..."],
    failure: /^(--- FAIL|FAIL\s|panic: )/m,
    isWhole: true,
  },
  {
    name: "cargo test",
    language: "rust",
    marks: ["Cargo.toml"],
    argv: () => ["cargo", "test"],
    failure: /^test .* FAILED$/m,
    isWhole: true,
  },
];

/** The topmost folder above the file that has the peer: the root, or else a package of a workspace. */
function folderOf({ marks }, root, path) {
  const above = dirname(path) === "." ? undefined : folderOf({ marks }, root, dirname(path));
  const has = (folder) => marks.some((mark) => existsSync(join(folder, mark)));
  return above ?? [root, join(root, dirname(path))].find(has);
}

/** A runner that is installed only as another package's dependency is not the project's. */
function isDeclared({ language, name }, folder) {
  return language !== "script" || readFileSync(join(folder, "package.json"), "utf8").includes(name.split(" ")[0]);
}

/** The calls that test these files: one for each peer and folder. `args` are added to each. */
export function peerCallsFor(root, paths, args) {
  return PEERS.flatMap((peer) => {
    const placed = paths
      .filter((path) => languageOf(path) === peer.language)
      .map((path) => ({ file: join(root, path), folder: folderOf(peer, root, path) }));
    const folders = new Set(placed.map(({ folder }) => folder).filter(Boolean));

    return [...folders]
      .filter((cwd) => isDeclared(peer, cwd))
      .map((cwd) => {
        const files = placed.filter(({ folder }) => folder === cwd).map(({ file }) => file);
        return { ...peer, cwd, argv: [...peer.argv(files), ...args] };
      });
  });
}
