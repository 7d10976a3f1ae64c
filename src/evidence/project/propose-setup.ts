import { shellQuote } from "../../shell/quote.ts";
import type { ProjectFiles } from "../../tree/content.ts";
import { within } from "../../tree/paths.ts";
import { at, entriesOf } from "./data.ts";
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
  const python = foldersWith(["poetry.lock"], files).map((folder) => ({ folder, run: "poetry install" }));

  const steps = [...node, ...python].map(({ folder, run }) =>
    folder === "" ? run : `(cd ${shellQuote(`./${folder}`)} && ${run})`,
  );
  return steps.join(" && ") || undefined;
}
