import { shellQuote } from "../../shell/quote.ts";
import type { ProjectFiles } from "../../tree/content.ts";
import { within } from "../../tree/paths.ts";
import { isCompiler, projectsOf, withoutEmit } from "./build-typescript.ts";
import { type Candidate, type CheckKind, firstVetted, TASK_NAMES, vetted } from "./candidates.ts";
import { at, itemsOf, readData, textAt } from "./data.ts";
import { exists } from "./files.ts";
import { isHazard } from "./hazards.ts";
import { type Manager, managerOf, manifestOf, scriptNames, scriptOf, workspaceOf } from "./packages.ts";
import { fetches, hasProgram } from "./propose-fetches.ts";
import { type TracedCall, trace } from "./trace.ts";

/** What starts a dependency's program. Without --no-install, npx would fetch the unrelated package that is named tsc. */
const EXEC: Record<Manager, readonly string[]> = {
  npm: ["npx --no-install", "npx"],
  pnpm: ["pnpm exec", "pnpm"],
  yarn: ["yarn"],
  bun: ["bun run"],
};

/** Builds that check types with the project's own config, and have no way to do only that. */
const CHECKS_TYPES = /^(next|nest) build( |$)/;

/** The package's own script; else its members'; else, for types, the compiler. */
export function proposeForNode(kind: CheckKind, cwd: string, files: ProjectFiles): Candidate[] {
  const manager = managerOf(files, cwd);
  const own = ownScript(kind, cwd, manager, files);
  if (own.length > 0) return own;

  const members = inWorkspace(kind, cwd, manager, files);
  if (members.length > 0) return members;

  const offline = offlinePart(kind, cwd, manager, files);
  return offline.length > 0 || kind !== "types" ? offline : compiler(cwd, manager, files);
}

/** What the compiler does in a build, without writing files. */
export function typeChecksIn(build: readonly TracedCall[], files: ProjectFiles): Candidate[] {
  return build.flatMap((step) => {
    const { argv, cwd } = step;
    const manager = managerOf(files, cwd);
    if (CHECKS_TYPES.test(argv.join(" "))) return [plainCompiler(cwd, manager, files)];
    if (!isCompiler(step) || argv.includes("--clean") || argv.some((arg) => /[$`]/.test(arg))) return [];

    return [installed(withoutEmit(step, files).map(shellQuote).join(" "), cwd, manager)];
  });
}

function plainCompiler(cwd: string, manager: Manager, files: ProjectFiles): Candidate {
  return installed(withoutEmit({ argv: ["tsc"], cwd }, files).join(" "), cwd, manager);
}

function installed(line: string, cwd: string, manager: Manager): Candidate {
  const [run = "", ...also] = EXEC[manager].map((exec) => `${exec} ${line}`);
  return { run, cwd, also };
}

/** The commands of a script such as `npm audit && jest` that fetch nothing. */
function offlinePart(kind: CheckKind, cwd: string, manager: Manager, files: ProjectFiles): Candidate[] {
  const name = TASK_NAMES[kind].find((each) => scriptOf(files, cwd, each));
  const script = [`pre${name}`, `${name}`, `post${name}`]
    .flatMap((each) => scriptOf(files, cwd, each) ?? [])
    .join("&&");
  if (name === undefined || kind === "build" || /[|;()$`]|\bcd\b|["'][^"']*&&[^"']*["']/.test(script)) return [];

  if (trace({ run: script, cwd }, files).steps.some((step) => isHazard(step, files))) return [];

  const lines = script.split("&&").map((line) => line.trim());
  const offline = lines.filter((run) => !trace({ run, cwd }, files).steps.some((step) => fetches(step, files)));
  const spelt = offline.map((line) =>
    line.replace(/^((?:\w+=\S* +)*)(\S+)/, (whole, variables: string, program: string) =>
      hasProgram(program, cwd, files) ? `${variables}${EXEC[manager][0]} ${program}` : whole,
    ),
  );
  return offline.length < lines.length ? firstVetted([{ run: spelt.join(" && "), cwd }], files) : [];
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
  if (config === undefined || !has("typescript") || !plain || !alone || usesOtherConfigs(cwd, files)) return [];

  return firstVetted([plainCompiler(cwd, manager, files)], files);
}

/** Where scripts compile by other configs alone, tsconfig.json is their base or an editor's, and the code need not pass it. */
function usesOtherConfigs(cwd: string, files: ProjectFiles): boolean {
  const projects = scriptNames(files, cwd)
    .flatMap((name) => trace({ run: scriptOf(files, cwd, name) ?? "", cwd }, files).steps)
    .filter(isCompiler)
    .flatMap((step) => projectsOf(step, files));
  return projects.length > 0 && !projects.includes(within(cwd, "tsconfig.json"));
}
