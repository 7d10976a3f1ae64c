import { stringify as toToml } from "smol-toml";
import { stringify as toYaml } from "yaml";
import type { ProjectFiles } from "../../tree/content.ts";
import { at, type DataFormat, entriesOf, formatOf, isTable, readData, without } from "./data.ts";
import { dataMeaning, fileMeaning, type Meaning } from "./meaning.ts";

/** A file, or a piece of one, that decides what a command does. It can be read in any state of the project. */
export interface Part {
  readonly file: string;
  /** Undefined for a whole file. */
  readonly name?: string;
  read(files: ProjectFiles): string | undefined;
  readonly meaning: Meaning;
  /** Whether it can only weaken a check by going away. */
  readonly onlyLoss?: boolean;
}

export function wholeFile(file: string): Part {
  return { file, read: (files) => files.read(file), meaning: (text) => fileMeaning(file, text) };
}

/** A table or value in a JSON, YAML, TOML or INI file, apart from the keys in `except`. */
export function keyOf(file: string, keys: readonly string[], except: readonly string[] = []): Part {
  const format = formatOf(file) ?? "json";
  const path = keys.join(".");
  return {
    file,
    name: format === "toml" || (format === "ini" && !file.endsWith(".npmrc")) ? `[${path}]` : `key "${path}"`,
    read(files) {
      const value = without(at(readData(files, file), ...keys), except);
      const empty = value === undefined || (isTable(value) && entriesOf(value).length === 0);
      return empty ? undefined : print(value, format);
    },
    meaning: (text) => dataMeaning(format)(format === "ini" ? `[${path}]\n${text}` : text),
  };
}

/** Data as it would be written in a file of that format. */
export function print(value: unknown, format: DataFormat): string {
  try {
    if (format === "yaml") return toYaml(value, { lineWidth: 0 }).trimEnd();
    if (format === "toml" && isTable(value)) return toToml(value).trimEnd();
    if (format !== "ini") return JSON.stringify(value, undefined, 2);

    const lines = entriesOf(value).map(([key, each]) => `${key} = ${String(each).replaceAll("\n", "\n  ")}`);
    return isTable(value) ? lines.join("\n") : String(value);
  } catch {
    return JSON.stringify(value);
  }
}
