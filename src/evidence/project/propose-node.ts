import type { ProjectFiles } from "../../tree/content.ts";
import { within } from "../../tree/paths.ts";
import { type Candidate, type CheckKind, firstVetted, TASK_NAMES, vetted } from "./candidates.ts";
import { at, itemsOf, readData, textAt } from "./data.ts";
import { exists } from "./files.ts";
import { type Manager, managerOf, manifestOf, scriptOf, workspaceOf } from "./packages.ts";

/** Without --no-install, npx would fetch the unrelated package that is named tsc. */
const TSC: Record<Manager, readonly string[]> = {
  npm: ["npx --no-install tsc", "npx tsc"],
  pnpm: ["pnpm exec tsc", "pnpm tsc"],
  yarn: ["yarn tsc"],
  bun: ["bun run tsc"],
};

/** The package's own script; else its members'; else, for types, the compiler. */
export function proposeForNode(kind: CheckKind, cwd: string, files: ProjectFiles): Candidate[] {
  const manager = managerOf(files, cwd);
  const own = ownScript(kind, cwd, manager, files);
  if (own.length > 0) return own;

  const members = inWorkspace(kind, cwd, manager, files);
  return members.length > 0 || kind !== "types" ? members : compiler(cwd, manager, files);
}

function ownScript(kind: CheckKind, cwd: string, manager: Manager, files: ProjectFiles): Candidate[] {
  const candidates = TASK_NAMES[kind]
    .filter((name) => scriptOf(files, cwd, name))
    .map((name) => {
      // `bun test` and `bun build` are bun's own commands, and npm has a short form for `test` only.
      const short = manager !== "bun" && (manager !== "npm" || name === "test");
      const long = `${manager} run ${name}`;
      return short ? { run: `${manager} ${name}`, cwd, also: [long] } : { run: long, cwd };
    });
  return firstVetted(candidates, files);
}

/** One command for all members where that is safe and misses none; else one for each. */
function inWorkspace(kind: CheckKind, cwd: string, manager: Manager, files: ProjectFiles): Candidate[] {
  const { root, members } = workspaceOf(files, cwd);
  if (root !== cwd) return [];

  const each = members.flatMap((member) => ownScript(kind, member, manager, files));
  const name = TASK_NAMES[kind].find((script) => each.every((candidate) => scriptOf(files, candidate.cwd, script)));
  if (each.length === 0 || name === undefined) return each;

  const everywhere = members.every((member) => scriptOf(files, member, name));
  const run = {
    npm: `npm run ${name} --workspaces --if-present`,
    pnpm: `pnpm -r run ${name}`,
    bun: `bun run --filter '*' ${name}`,
    yarn: yarnInAll(name, everywhere, cwd, files),
  }[manager];
  const all = run === undefined ? undefined : vetted({ run, cwd }, files);
  return all ? [all] : each;
}

/** Yarn 1 fails on a member without the script. Later ones include the root, whose own script was turned down. */
function yarnInAll(name: string, everywhere: boolean, cwd: string, files: ProjectFiles): string | undefined {
  const declared = textAt(manifestOf(files, cwd), "packageManager");
  const classic = declared ? declared.startsWith("yarn@1.") : !exists(files, within(cwd, ".yarnrc.yml"));
  if (classic) return everywhere ? `yarn workspaces run ${name}` : undefined;

  const builtIn = !/^yarn@[23]\./.test(declared ?? "");
  return builtIn && !scriptOf(files, cwd, name) ? `yarn workspaces foreach -At run ${name}` : undefined;
}

function compiler(cwd: string, manager: Manager, files: ProjectFiles): Candidate[] {
  const manifest = manifestOf(files, cwd);
  const has = (name: string) => ["dependencies", "devDependencies"].some((table) => at(manifest, table, name));
  const config = readData(files, within(cwd, "tsconfig.json"));

  // Plain tsc does not check referenced projects, nor understand these frameworks' files.
  const plain = itemsOf(at(config, "references")).length === 0 && !["vue", "svelte", "astro"].some(has);
  const alone = workspaceOf(files, cwd).members.length === 0;
  if (config === undefined || !has("typescript") || !plain || !alone) return [];

  const [run = "", ...also] = TSC[manager].map((tsc) => `${tsc} --noEmit`);
  return firstVetted([{ run, cwd, also }], files);
}
