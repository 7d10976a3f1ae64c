/** Where a project's programs start. No other use case can be known without a person. */
import { at, entriesOf, readData, textAt } from "../../evidence/project/data.ts";
import { locate, nameOf } from "../../evidence/project/files.ts";
import { manifestOf, scriptOf } from "../../evidence/project/packages.ts";
import type { ProjectFiles } from "../../tree/content.ts";
import { folderOf, within } from "../../tree/paths.ts";
import type { EntryPoint } from "../root.ts";

export interface ProjectProgram {
  readonly name: string;
  readonly entry: EntryPoint;
}

/** `nameOfService` names the program that is its whole folder. */
export function programsIn(
  files: ProjectFiles,
  paths: readonly string[],
  nameOfService: (folder: string) => string,
): ProjectProgram[] {
  return paths.flatMap((path): ProjectProgram[] => {
    const folder = folderOf(path);
    if (nameOf(path) === "package.json") return nodePrograms(files, folder, nameOfService(folder));
    if (nameOf(path) === "pyproject.toml") return pythonPrograms(files, folder);

    const isMain =
      /(^|\/)main\.(go|rs)$/.test(path) && /^(func|(pub )?(async )?fn) main\(/m.test(files.read(path) ?? "");
    return isMain ? [{ name: nameOfService(folder.replace(/(^|\/)src$/, "")), entry: { path, symbol: "main" } }] : [];
  });
}

function nodePrograms(files: ProjectFiles, folder: string, service: string): ProjectProgram[] {
  const bin = at(manifestOf(files, folder), "bin");
  const started = /\b(?:node|tsx|ts-node|bun|nodemon)\b.*?\s([\w./-]+\.[cm]?[jt]s)\b/.exec(
    scriptOf(files, folder, "start") ?? "",
  );
  const targets = [...(typeof bin === "string" ? [[service, bin]] : entriesOf(bin)), [service, started?.[1]]];

  return targets.flatMap(([name, target]) => {
    if (typeof target !== "string") return [];

    const source = target.replace(/^(\.\/)?(dist|build|lib|out)\/(src\/)?/, "src/");
    const path = firstFile(files, folder, [source.replace(/\.[cm]?js$/, ".ts"), source, target]);
    return path === undefined ? [] : [{ name: String(name), entry: { path } }];
  });
}

function pythonPrograms(files: ProjectFiles, folder: string): ProjectProgram[] {
  const data = readData(files, within(folder, "pyproject.toml"));
  const scripts = at(data, "project", "scripts") ?? at(data, "tool", "poetry", "scripts");

  return entriesOf(scripts).flatMap(([name]) => {
    const [module = "", symbol = ""] = textAt(scripts, name)?.split(/\s*[:[]\s*/) ?? [];
    const stems = ["", "src/"].map((base) => base + module.replaceAll(".", "/"));
    const path = firstFile(files, folder, [
      ...stems.map((stem) => `${stem}.py`),
      ...stems.map((stem) => `${stem}/__init__.py`),
    ]);
    if (path === undefined) return [];

    // The module may only import it.
    const isHere = /^\w+$/.test(symbol) && new RegExp(`^(async )?def ${symbol}\\(`, "m").test(files.read(path) ?? "");
    return [{ name, entry: isHere ? { path, symbol } : { path } }];
  });
}

function firstFile(files: ProjectFiles, folder: string, candidates: readonly string[]): string | undefined {
  return candidates.flatMap((each) => locate(folder, each) ?? []).find((path) => files.read(path) !== undefined);
}
