/**
 * Whether a command leaves files that others use, so that it must not be ended halfway or run unseen. A program that
 * writes only to its own cache is no build. One that we do not know is a build only on some sign that it is, since
 * most are test runners, and a check that is taken for a build never gets the time after a stop.
 */
import type { ProjectFiles } from "../../tree/content.ts";
import { within } from "../../tree/paths.ts";
import { isTestPath } from "../test-source/paths.ts";
import { emits, isCompiler } from "./build-typescript.ts";
import { type Command, exists, nameOf, snapshot } from "./files.ts";
import { installs, matchesAny, rewrites, ships } from "./hazards.ts";
import { programFileOf, reachable, scriptsOf, works } from "./steps.ts";
import { toolOf } from "./tools.ts";
import { type TracedCall, trace } from "./trace.ts";

const BUILD_NAME =
  /(?<![a-z])(pre|post|re)?([bB]uild|compile|bundle|gen|generate|codegen|install|bootstrap|clean)(?![a-z])/;

/** Each pattern is tried on a program and its arguments, joined by spaces. */
const BUILDERS = [
  /^(tsup(-node)?|tsdown|tshy|zshy|unbuild|obuild|bunchee|pkgroll|microbundle|rollup|rolldown|webpack|rspack|esbuild)( |$)/,
  /^(babel|swc|parcel|sass|lessc|postcss|tailwindcss|typedoc|svelte-package|patch-package|node-gyp|automd)( |$)/,
  /^(protoc|graphql-codegen|openapi-typescript|mockgen|stringer|controller-gen|wire|cythonize|sphinx-build|build)( |$)/,
  /^(cmake|ninja|meson|cc|c\+\+|gcc|g\+\+|clang(\+\+)?|rustc|javac|unzip|patch)( (?!--version)|$)/,
  /^(vite|next|nuxt|astro|ng|nest|dotnet|swift|zig|bazel|rake) (.* )?build( |$)/,
  /^(cargo (build|b|clean|xtask (build|codegen|dist))|go clean(?! -(test)?cache$))( |$)/,
  /^python\S* (\S*\/)?setup\.py (?!test|check|--version)/,
  /^(\.\/)?(mvnw?|gradlew?) (.* )?(clean|build|assemble|package|install)( |$)/,
  /^nx (.* )?(\S+[:=,])?build([ ,]|$)/,
  /^git (clean|checkout|restore|reset|stash|submodule update)( |$)/,
];

/** The command of a program that we do not know, as in `prisma generate`. */
const BUILD_VERB = /^(build|generate|codegen|compile|clean|develop|pack|prepare|sync)$/;

const HARMLESS = /^(go|cargo) (?!run |xtask )|^(grep|ls|cat|mkdir) /;

const REMOVER = /^(rm|rimraf|del|del-cli|premove|trash)$/;
const COPIER = /^(cp|mv|ln|cpy|cpx|copyfiles|ncp|rsync)$/;
/** Names of reports, caches and temporary files, whose loss is no damage. */
export const SCRATCH =
  /cov(er|\b)|cache|te?mp(?!l)|nyc_output|report|result|junit|\.(log|out|pyc|prof|pid|tsbuildinfo)$/i;

const OUTPUT_FOLDER = String.raw`(\.{1,2}/)*(dist|build|out|lib|esm|cjs|gen|generated)`;
const REDIRECTION = new RegExp(`>>? *["']?(${OUTPUT_FOLDER}|(\\./)?src)/`);

/** Signs in the text of a program that is not shell. */
const NAMES_OUTPUT = new RegExp(`["'\`]/?${OUTPUT_FOLDER}["'\`/]`);
const CHANGES_FILES = /\b(rm|rmdir|rimraf|rmtree|remove|emptyDir|writeFile|write_text|copyFile|cp|copytree)(Sync)?\(/;
const STARTS_BUILD =
  /["'`](esbuild|rollup|rolldown|webpack|tsup|(npm|pnpm|yarn|bun) (run )?(build|install|ci)|rm -rf? [\w./]+)["'` ]/;

/** A check is also a build by its name, or by having `outputs`. */
export function builds(
  command: Command & { readonly name?: string; readonly outputs?: readonly string[] },
  files: ProjectFiles,
): boolean {
  if (/^build(?![a-z])/i.test(command.name ?? "") || command.outputs?.length) return true;
  if (REDIRECTION.test(command.run)) return true;

  const state = snapshot(files);
  const { first, complete } = trace(command, state);
  return !complete || someBuilds(first, state);
}

/** Whether a traced step builds, or leads to one that does. */
export function stepBuilds(step: TracedCall, files: ProjectFiles): boolean {
  return someBuilds([step], files);
}

/** A task's name decides only for the programs behind it that we do not know: `compile` may be `tsc --noEmit`. */
function someBuilds(first: readonly TracedCall[], files: ProjectFiles): boolean {
  const steps = reachable(first);
  const named = steps.filter(({ task = "" }) => BUILD_NAME.test(task));
  const suspected = new Set(reachable(named));
  return steps.some((step) => redirects(step, files) || (writes(step, files) ?? suspected.has(step)));
}

function redirects(step: TracedCall, files: ProjectFiles): boolean {
  return scriptsOf(step, files).some((text) => REDIRECTION.test(text));
}

/** What the program itself does. Undefined if it is not known. */
function writes(step: TracedCall, files: ProjectFiles): boolean | undefined {
  const [program = "", ...args] = step.argv[0] === "shx" ? step.argv.slice(1) : step.argv;
  const paths = args.filter((arg) => !arg.startsWith("-"));
  if (installs(step) || rewrites(step) || ships(step)) return true;
  if (!works(step)) return false;

  if (isCompiler(step)) return emits(step, files);
  if (program === "go" && args[0] === "build") return keepsProgram(step, files);
  if (REMOVER.test(program)) return paths.some((path) => !SCRATCH.test(path));
  if (COPIER.test(program)) return !SCRATCH.test(paths.at(-1) ?? "");
  if (program === "find") return /-delete|-exec rm/.test(args.join(" ")) && !args.some((arg) => SCRATCH.test(arg));
  if (matchesAny(BUILDERS, step)) return true;
  if (toolOf(step.argv) || HARMLESS.test(step.argv.join(" "))) return false;
  return BUILD_VERB.test(args[0] ?? "") || programWrites(step, files);
}

/** With `./...`, go keeps what it has linked only if that is one main package. */
function keepsProgram({ argv, cwd }: TracedCall, files: ProjectFiles): boolean {
  const output = / -o[ =](\S+)/.exec(argv.join(" "))?.[1];
  if (output !== undefined) return output !== "/dev/null";
  return !argv.includes("./...") || exists(files, within(cwd, "main.go"));
}

function programWrites(step: TracedCall, files: ProjectFiles): true | undefined {
  const isGoProgram = step.argv[0] === "go" && step.argv[1] === "run";
  const file = isGoProgram ? step.argv.slice(2).find((arg) => !arg.startsWith("-")) : programFileOf(step);
  if (file !== undefined && isTestPath(file) && !/^(build|generate)\.\w+$/.test(nameOf(file))) return undefined;
  if (file !== undefined && BUILD_NAME.test(nameOf(file)) && !/[ (]/.test(file)) return true;

  // The program may stand in the call itself, as after `node -e`.
  const text = (file && files.read(file)) || step.argv.slice(1).join(" ");
  return STARTS_BUILD.test(text) || (CHANGES_FILES.test(text) && NAMES_OUTPUT.test(text)) || undefined;
}
