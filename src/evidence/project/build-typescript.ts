/** Whether a run of the TypeScript compiler writes files, by its options and configs. */
import { parseOptions } from "../../shell/options.ts";
import type { ProjectFiles } from "../../tree/content.ts";
import { within } from "../../tree/paths.ts";
import type { ProgramCall } from "./calls.ts";
import { at, itemsOf, readData } from "./data.ts";
import { locate, search, upFrom } from "./files.ts";
import { basesOf } from "./tool-configs.ts";

export function isCompiler({ argv }: ProgramCall): boolean {
  return /^(tsc|tsgo|vue-tsc)$/.test(argv[0] ?? "") && !argv.some((arg) => /^(-v|--version|--showConfig)$/.test(arg));
}

/** A config that cannot be found or read is taken to emit, as the compiler does by default. */
export function emits(call: ProgramCall, files: ProjectFiles): boolean {
  const given = givenFlag(call, "noEmit");
  if (given !== undefined) return !given;

  const projects = projectsOf(call, files);
  if (projects.length === 0 || call.argv.includes("--clean")) return true;
  return projects.some((config) => !onlyRefers(config, files) && !configuredFlag(config, "noEmit", files));
}

/** The call with options that keep it from writing. A build of referenced projects cannot do without. */
export function withoutEmit(call: ProgramCall, files: ProjectFiles): readonly string[] {
  if (givenFlag(call, "noEmit") || followsReferences(call)) return call.argv;

  // Older compilers refuse `--noEmit` beside this flag.
  const flag = "emitDeclarationOnly";
  const isSet = givenFlag(call, flag) ?? projectsOf(call, files).some((config) => configuredFlag(config, flag, files));
  return [...call.argv, "--noEmit", ...(isSet ? [`--${flag}`, "false"] : [])];
}

/** The configs that a call compiles by. None if it names its sources. */
export function projectsOf(call: ProgramCall, files: ProjectFiles): string[] {
  const { argv, cwd } = call;
  const options = parseOptions(argv.slice(1), "-p --project --pretty");
  const isBuild = followsReferences(call);
  if (!isBuild && options.operands.some((operand) => /\.[cm]?[jt]sx?$/.test(operand))) return [];

  const named = isBuild ? options.operands : options.values("-p", "--project");
  const nearest = search(files, upFrom(cwd), ["tsconfig.json"]).file ?? "";
  const configs = new Set(named.length > 0 ? named.map((path) => configAt(cwd, path, files)) : [nearest]);
  for (const config of configs) {
    const bases = basesOf(config, false, files);
    for (const other of basesOf(config, isBuild, files)) if (!bases.includes(other)) configs.add(other);
  }
  return [...configs];
}

function followsReferences({ argv }: ProgramCall): boolean {
  return argv.includes("-b") || argv.includes("--build");
}

function givenFlag({ argv }: ProgramCall, flag: string): boolean | undefined {
  const index = argv.findLastIndex((arg) => arg.toLowerCase() === `--${flag.toLowerCase()}`);
  return index < 0 ? undefined : argv[index + 1] !== "false";
}

function configAt(cwd: string, written: string, files: ProjectFiles): string {
  const path = locate(cwd, written);
  if (path === undefined) return "";
  return files.read(path) === undefined ? within(path, "tsconfig.json") : path;
}

function onlyRefers(config: string, files: ProjectFiles): boolean {
  const data = readData(files, config);
  return (
    at(data, "references") !== undefined && itemsOf([at(data, "files") ?? "*", at(data, "include") ?? []]).length === 0
  );
}

/** Undefined if neither the config nor any that it extends sets it. */
function configuredFlag(
  config: string,
  flag: string,
  files: ProjectFiles,
  open: readonly string[] = [],
): boolean | undefined {
  const own = at(readData(files, config), "compilerOptions", flag);
  if (typeof own === "boolean") return own;

  return basesOf(config, false, files)
    .filter((base) => !open.includes(base))
    .map((base) => configuredFlag(base, flag, files, [...open, config]))
    .findLast((value) => value !== undefined);
}
