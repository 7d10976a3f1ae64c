import type { ProjectFiles } from "../../tree/content.ts";
import { folderOf, within } from "../../tree/paths.ts";
import { at, entriesOf, isTable, itemsOf, readData, textAt, textsOf, without } from "./data.ts";
import { cached, locate, ROOT, search } from "./files.ts";
import { dataMeaning, shellMeaning, variableMeaning } from "./meaning.ts";
import { print } from "./parts.ts";
import {
  fill,
  MAX_INCLUDES,
  mentioned,
  type RunnerDefinition,
  type RunnerTask,
  steers,
  type TaskBook,
} from "./task-book.ts";

export const TASKFILES = ["yml", "yaml", "dist.yml", "dist.yaml"].flatMap((end) => [
  `Taskfile.${end}`,
  `taskfile.${end}`,
]);

/** One Taskfile, under the namespace that includes it. */
interface Scope {
  readonly file: string;
  readonly prefix: string;
  readonly cwd: string;
  readonly tasks: readonly { name: string; body: unknown; definition: RunnerDefinition }[];
  /** With those of the files that include it. */
  readonly variables: readonly Variable[];
}

interface Variable {
  readonly name: string;
  readonly value: unknown;
  readonly exported: boolean;
  readonly definition: RunnerDefinition;
}

const COSMETIC = ["desc", "summary", "label", "silent", "aliases", "prefix"];
const TEMPLATE = /\{\{-?\s*\.(\w+)\s*-?\}\}/g;

const dataOfShell = dataMeaning("yaml", shellMeaning);
const meaning = (text: string) => dataOfShell(text.replace(TEMPLATE, "{{.$1}}"));

export const readTaskfile = cached((files, file: string): TaskBook => {
  const scopes: Scope[] = [];
  addScope(files, { file, prefix: "", cwd: folderOf(file), tasks: [], variables: [] }, scopes);
  return {
    places: scopes.map((scope) => scope.file),
    definitions: scopes.flatMap(({ tasks, variables }) => [...tasks, ...variables].map((each) => each.definition)),
    first: "default",
    task: (name) => taskOf(name, scopes, folderOf(file)),
  };
});

function addScope(files: ProjectFiles, outer: Scope, scopes: Scope[]): void {
  const { file, prefix, cwd } = outer;
  if (scopes.length > MAX_INCLUDES) return;

  const data = readData(files, file);
  const tasks = entriesOf(at(data, "tasks")).map(([name, written]) => {
    const body = isTable(written) ? written : { cmds: itemsOf(written) };
    return {
      name,
      body,
      definition: { file, name: `task "${name}"`, text: print(without(body, COSMETIC), "yaml"), meaning },
    };
  });
  const variables = [...outer.variables, ...variablesOf(data, "vars", file), ...variablesOf(data, "env", file)];
  scopes.push({ ...outer, tasks, variables });

  for (const [name, include] of entriesOf(at(data, "includes"))) {
    const path = locate(folderOf(file), textsOf(at(include, "taskfile") ?? include)[0] ?? "/");
    const candidates = path === undefined ? [] : [path, ...TASKFILES.map((each) => within(path, each))];
    const found = search(files, [""], candidates.filter(Boolean)).file;
    if (found === undefined || found === file) continue;

    const inner = {
      file: found,
      prefix: at(include, "flatten") === true ? prefix : `${prefix}${name}:`,
      cwd: locate(folderOf(file), textAt(include, "dir") ?? "/") ?? cwd,
      variables: [...variables, ...variablesOf(include, "vars", file, `${name}:`)],
    };
    addScope(files, { ...inner, tasks: [] }, scopes);
  }
}

function variablesOf(data: unknown, key: "vars" | "env", file: string, owner = ""): Variable[] {
  return entriesOf(at(data, key)).map(([name, value]) => {
    const label = `${key === "env" ? "environment variable" : "variable"} "${owner}${name}"`;
    const definition = { file, name: label, text: print(value, "yaml"), meaning: variableMeaning(name, meaning) };
    return { name, value, exported: key === "env", definition };
  });
}

function taskOf(path: string, scopes: readonly Scope[], root: string): RunnerTask | undefined {
  for (const scope of scopes) {
    const found = scope.tasks.find(({ name, body }) =>
      [name, ...textsOf(at(body, "aliases"))].some((each) => [path, `${path}:default`].includes(scope.prefix + each)),
    );
    if (found) return describe(found.body, found.definition, scope, root);
  }
  return undefined;
}

function describe(body: unknown, definition: RunnerDefinition, scope: Scope, root: string): RunnerTask {
  const named = (name: string) => scope.variables.filter((variable) => variable.name === name);
  const used = mentioned(definition.text, namesIn, (name) =>
    named(name)
      .map((each) => each.definition.text)
      .join(" "),
  );
  const variables = scope.variables.filter(
    ({ name, exported }) => used.has(name) || (exported && steers(name, definition.text)),
  );

  const special = new Map([
    ["CLI_ARGS", ""],
    ["TASK_EXE", "task"],
    ["ROOT_DIR", `${ROOT}/${root}`],
    ["TASKFILE_DIR", `${ROOT}/${folderOf(scope.file)}`],
  ]);
  const expand = (text: string) =>
    fill(
      text,
      TEMPLATE,
      (name) => special.get(name) ?? textsOf(at(body, "vars", name) ?? named(name).at(-1)?.value)[0],
    );

  const items = itemsOf(at(body, "cmds") ?? at(body, "cmd")).map((item) => at(item, "defer") ?? item);
  const cwd = locate(scope.cwd, expand(textAt(body, "dir") ?? ".")) ?? scope.cwd;
  const needs = [
    ...itemsOf(at(body, "deps")).flatMap((item) => textsOf(at(item, "task") ?? item)),
    ...items.flatMap((item) => textsOf(at(item, "task"))),
  ];

  return {
    definitions: [definition, ...variables.map((variable) => variable.definition)],
    needs: needs.map(expand).map((need) => (need.startsWith(":") ? need.slice(1) : scope.prefix + need)),
    commands: items.flatMap((item) => textsOf(at(item, "cmd") ?? item)).map((run) => ({ run: expand(run), cwd })),
    attended: ["prompt", "interactive", "watch"].some((key) => at(body, key)),
    hidden: at(body, "internal") === true || at(body, "requires") !== undefined,
  };
}

function namesIn(text: string): string[] {
  const templates = text.match(/\{\{.*?\}\}/g) ?? [];
  return templates.flatMap((template) => template.match(/(?<=\.)\w+/g) ?? []);
}
