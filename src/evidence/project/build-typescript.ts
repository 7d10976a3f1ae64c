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

export function followsReferences({ argv }: ProgramCall): boolean {
  return argv.includes("-b") || argv.includes("--build");
}

/** A config that cannot be found or read is taken to emit, as the compiler does by default. */
export function emits(call: ProgramCall, files: ProjectFiles): boolean {
  const { argv, cwd } = call;
  const option = / --noEmit(?: (true|false))?(?: |$)/i.exec(argv.join(" "));
  if (option) return option[1] === "false";

  const options = parseOptions(argv.slice(1), "-p --project --pretty");
  const isBuild = followsReferences(call);
  const namesSources = !isBuild && options.operands.some((operand) => /\.[cm]?[jt]sx?$/.test(operand));
  if (namesSources || options.has("--clean")) return true;

  const named = isBuild ? options.operands : options.values("-p", "--project");
  const nearest = search(files, upFrom(cwd), ["tsconfig.json"]).file ?? "";
  const configs = new Set(named.length > 0 ? named.map((path) => configAt(cwd, path, files)) : [nearest]);
  for (const config of configs) {
    const bases = basesOf(config, false, files);
    for (const other of basesOf(config, isBuild, files)) if (!bases.includes(other)) configs.add(other);
  }
  return [...configs].some((config) => !onlyRefers(config, files) && !saysNoEmit(config, files, []));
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

/** Undefined if neither the config nor any that it extends has the key. */
function saysNoEmit(config: string, files: ProjectFiles, open: readonly string[]): boolean | undefined {
  const own = at(readData(files, config), "compilerOptions", "noEmit");
  if (typeof own === "boolean") return own;

  return basesOf(config, false, files)
    .filter((base) => !open.includes(base))
    .map((base) => saysNoEmit(base, files, [...open, config]))
    .findLast((value) => value !== undefined);
}
