import { shellQuote } from "../../shell/quote.ts";
import type { ProjectFiles } from "../../tree/content.ts";
import { within } from "../../tree/paths.ts";
import { at, entriesOf, isTable, itemsOf, parseData, readData, textAt, textsOf, without } from "./data.ts";
import { cached, expandGlob, locate, matches, ROOT, upFrom } from "./files.ts";
import { dataMeaning, shellMeaning, variableMeaning } from "./meaning.ts";
import { print } from "./parts.ts";
import { fill, mentioned, type RunnerDefinition, type RunnerTask, steers, type TaskBook } from "./task-book.ts";

/** The first to define a task wins. */
const CONFIGS = `mise.local.toml .mise.local.toml mise.toml .mise.toml mise/config.toml .mise/config.toml
  .config/mise.toml .config/mise/config.toml`.split(/\s+/);
const TASK_FOLDERS = ["mise-tasks", ".mise-tasks", ".mise/tasks", ".config/mise/tasks", "mise/tasks"];
const COSMETIC = ["description", "alias", "hide", "quiet", "silent", "tools"];
const TEMPLATE = /\{\{\s*([\w.]+)\s*\}\}/g;

const meaning = dataMeaning("toml", shellMeaning);

interface Entry {
  readonly name: string;
  readonly body: unknown;
  readonly root: string;
  readonly definition: RunnerDefinition;
}

/** mise gathers tasks from a folder and all above it. */
export const readMise = cached((files, cwd: string): TaskBook => {
  const tasks: Entry[] = [];
  const variables: Entry[] = [];
  const places: string[] = [];

  for (const root of upFrom(cwd)) {
    const configs = CONFIGS.map((name) => within(root, name));
    const includes = configs.flatMap((file) => textsOf(at(readData(files, file), "task_config", "includes")));
    const sources = (includes.length > 0 ? includes : TASK_FOLDERS).flatMap((path) => locate(root, path) || []);

    places.push(...configs);
    tasks.push(...configs.flatMap((file) => tasksOf(at(readData(files, file), "tasks"), file, root)));
    tasks.push(...sources.flatMap((source) => tasksUnder(source, root, files)));
    variables.push(...configs.flatMap((file) => variablesOf(readData(files, file), file, root)));
  }

  const definitions = [...tasks, ...variables].map(({ definition }) => definition);
  return { places, definitions, first: "default", task: (name) => taskOf(name, tasks, variables) };
});

function tasksOf(table: unknown, file: string, root: string): Entry[] {
  return entriesOf(table).map(([name, written]) => {
    const body = isTable(written) ? written : { run: written };
    const text = print(without(body, COSMETIC), "toml");
    return { name, body, root, definition: { file, name: `task "${name}"`, text, meaning } };
  });
}

function tasksUnder(source: string, root: string, files: ProjectFiles): Entry[] {
  return expandGlob(files, `${source}/**`).flatMap((file) => {
    const text = files.read(file);
    if (text === undefined) return [];
    if (file.endsWith(".toml")) return tasksOf(readData(files, file), file, root);

    const header = text.match(/(?<=^(#|\/\/) ?(MISE|\[MISE\]) ).*/gm)?.join("\n") ?? "";
    const settings = without(parseData(header, "toml"), COSMETIC);
    const name = file
      .slice(source.length + 1)
      .replace(/\.\w+$|\/_default$/, "")
      .replaceAll("/", ":");
    const body = { ...Object.fromEntries(entriesOf(parseData(header, "toml"))), file: `${ROOT}/${file}` };
    const definition = { file, name: `task "${name}"`, text: print(settings ?? {}, "toml"), meaning };
    return [{ name, body, root, definition }];
  });
}

function variablesOf(config: unknown, file: string, root: string): Entry[] {
  return ["vars", "env"].flatMap((table) =>
    entriesOf(at(config, table)).map(([key, body]) => {
      const name = `${table}.${key}`;
      const definition = { file, name: `variable "${name}"`, text: print(body, "toml") };
      return { name, body, root, definition: { ...definition, meaning: variableMeaning(key, (text) => text) } };
    }),
  );
}

function taskOf(wanted: string, tasks: readonly Entry[], variables: readonly Entry[]): RunnerTask | undefined {
  if (wanted.includes("*")) {
    const needs = tasks.map(({ name }) => name).filter((name) => !name.includes("*") && matches(name, wanted));
    return { definitions: [], needs, commands: [], env: {} };
  }

  const found = tasks.find(({ name, body }) => [name, ...textsOf(at(body, "alias"))].includes(wanted));
  if (!found) return undefined;

  const { body, root, definition } = found;
  const variable = (name: string) => variables.find((each) => each.name === name);
  const namesIn = (text: string) => text.match(/\b(vars|env)\.\w+/g) ?? [];
  const used = mentioned(definition.text, namesIn, (name) => variable(name)?.definition.text ?? "");
  const matters = ({ name }: Entry) =>
    used.has(name) || (name.startsWith("env.") && steers(name.slice(4), definition.text));
  const expand = (text: string) =>
    fill(text, TEMPLATE, (name) => (name === "config_root" ? `${ROOT}/${root}` : textsOf(variable(name)?.body)[0]));

  const cwd = locate(root, expand(textAt(body, "dir") ?? ".")) ?? root;
  const script = textsOf(at(body, "file")).flatMap((path) => locate(root, path) ?? []);
  const steps = itemsOf(at(body, "run"));
  const needs = [
    ...[...itemsOf(at(body, "depends")), ...itemsOf(at(body, "depends_post"))].map((need) => at(need, "task") ?? need),
    ...steps.map((step) => at(step, "task") ?? at(step, "tasks")),
  ];

  const lines = [...textsOf(steps).map(expand), ...script.map((path) => shellQuote(`${ROOT}/${path}`))];
  const env = entriesOf(at(body, "env")).map(([name, value]) => [
    name,
    typeof value === "object" ? "{{" : expand(String(value)),
  ]);
  const isExact =
    ![...lines, ...env.flat()].some((text) => /\{[{%]/.test(text)) &&
    !["tools", "usage", "shell", "depends_post"].some((key) => at(body, key)) &&
    !env.some(([, value]) => value?.includes("$")) &&
    steps.every((step) => typeof step === "string") &&
    itemsOf(at(body, "depends")).every((need) => typeof need === "string" && !need.includes(" "));

  return {
    definitions: [definition, ...variables.filter(matters).map((each) => each.definition)],
    needs: textsOf(needs).flatMap((need) => need.split(" ").find((word) => !word.includes("=")) ?? []),
    commands: lines.map((run) => ({ run, cwd })),
    env: isExact ? Object.fromEntries(env) : undefined,
    attended: at(body, "confirm") !== undefined,
  };
}
