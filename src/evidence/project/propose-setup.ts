import { shellQuote } from "../../shell/quote.ts";
import type { ProjectFiles } from "../../tree/content.ts";
import { within } from "../../tree/paths.ts";
import { at, entriesOf, readData } from "./data.ts";
import { type Manager, managerOf, manifestOf, workspaceOf } from "./packages.ts";
import { foldersWith } from "./propose.ts";

/** With its lock files, the command that keeps to one, and the command that needs none. */
const INSTALLS: Readonly<Record<Manager, readonly [locks: string[], locked: string, free: string]>> = {
  npm: [["package-lock.json", "npm-shrinkwrap.json"], "npm ci", "npm install"],
  pnpm: [["pnpm-lock.yaml"], "pnpm install --frozen-lockfile", "pnpm install"],
  yarn: [["yarn.lock"], "yarn install --frozen-lockfile", "yarn install"],
  bun: [["bun.lock", "bun.lockb"], "bun install --frozen-lockfile", "bun install"],
};

/**
 * What installs the packages that a project keeps in an ignored folder of its own, if it does. A lock file that is not
 * committed is not in a new worktree.
 */
export function proposeSetup(files: ProjectFiles, isCommitted: (path: string) => boolean): string | undefined {
  const node = foldersWith(["package.json"], files).flatMap((folder) => {
    const needs = ["dependencies", "devDependencies"].flatMap((table) =>
      entriesOf(at(manifestOf(files, folder), table)),
    );
    if (needs.length + workspaceOf(files, folder).members.length === 0) return [];

    const [locks, locked, free] = INSTALLS[managerOf(files, folder)];
    return { folder, run: locks.some((lock) => isCommitted(within(folder, lock))) ? locked : free };
  });
  const python = foldersWith(
    ["poetry.lock", "uv.lock", "pyproject.toml", "setup.py", "requirements.txt"],
    files,
  ).flatMap((folder) => {
    const run = pythonSetup(files, folder, isCommitted);
    return run === undefined ? [] : { folder, run };
  });

  const steps = [...node, ...python].map(({ folder, run }) =>
    folder === "" ? run : `(cd ${shellQuote(`./${folder}`)} && ${run})`,
  );
  return steps.join(" && ") || undefined;
}

const FOR_TESTS = /^(dev|develop(ment)?|tests?|testing|lint|typing|types)$/;

/** With pip, only where the checkout has an environment of its own, since otherwise the user's Python has the packages. */
function pythonSetup(files: ProjectFiles, folder: string, isCommitted: (path: string) => boolean): string | undefined {
  const has = (name: string) => files.read(within(folder, name)) !== undefined;
  if (has("poetry.lock")) return "poetry install";
  if (has("uv.lock")) return isCommitted(within(folder, "uv.lock")) ? "uv sync --locked" : "uv sync";

  const environment = [".venv", "venv"].find((name) => has(`${name}/pyvenv.cfg`));
  if (!environment) return undefined;

  const manifest = readData(files, within(folder, "pyproject.toml"));
  const wanted = (...keys: string[]) =>
    entriesOf(at(manifest, ...keys)).flatMap(([name]) => (FOR_TESTS.test(name) ? name : []));
  const extras = wanted("project", "optional-dependencies");
  const groups = wanted("dependency-groups").flatMap((name) => ["--group", name]);
  const lists = [
    ...files.list(folder),
    ...files.list(within(folder, "requirements")).map((name) => `requirements/${name}`),
  ]
    .filter((name) => /^(requirements([-_/](dev|tests?|base))?|(dev|test)[-_]requirements)\.txt$/.test(name))
    .sort();
  const isPackage = has("setup.py") || at(manifest, "project") !== undefined;
  const words = [
    ...(isPackage ? ["-e", extras.length > 0 ? `.[${extras.join()}]` : "."] : []),
    ...groups,
    ...lists.flatMap((name) => ["-r", name]),
  ];
  if (words.length === 0) return undefined;

  // Only a recent pip knows groups.
  const upgrade = groups.length > 0 ? " --upgrade-deps" : "";
  return `python3 -m venv${upgrade} ${environment} && ${environment}/bin/pip install ${words.map(shellQuote).join(" ")}`;
}
