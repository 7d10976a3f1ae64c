import type { ProjectFiles } from "../../tree/content.ts";
import { folderOf, within } from "../../tree/paths.ts";
import type { Variables } from "./calls.ts";
import { cached, locate, ROOT, search } from "./files.ts";
import { linesMeaning, shellMeaning, variableMeaning } from "./meaning.ts";
import {
  fill,
  MAX_INCLUDES,
  mentioned,
  type RunnerDefinition,
  type RunnerTask,
  steers,
  type TaskBook,
} from "./task-book.ts";

export const JUSTFILES = ["justfile", "Justfile", ".justfile", "JUSTFILE"];

interface Recipe {
  readonly definition: RunnerDefinition;
  readonly attributes: string;
  readonly parameters: string;
  readonly needs: string;
  readonly body: readonly string[];
}

/** The root justfile or one of its modules, with what it imports. */
interface Module {
  readonly prefix: string;
  readonly folder: string;
  readonly recipes: Map<string, Recipe[]>;
  readonly aliases: Map<string, { definition: RunnerDefinition; target: string }>;
  readonly variables: Map<string, { definition: RunnerDefinition; value: string; exported: boolean }>;
  readonly settings: Map<string, { definition: RunnerDefinition; value: string }>;
}

interface Reading {
  readonly files: ProjectFiles;
  readonly places: string[];
  readonly modules: Module[];
  readonly definitions: RunnerDefinition[];
}

const STRING = /"(?:\\.|[^"\\])*"|'[^']*'|`[^`]*`/g;
const HEADER = /^@?([A-Za-z_][\w-]*)((?:"[^"]*"|'[^']*'|[^:"'])*):(?!=)(.*)$/;
const COSMETIC = /^\[(doc|group|private|metadata|no-exit-message)\b[^,]*\]$|^\[doc\(.*\)\]$/;
const INTERPOLATION = /\{\{\s*([^{}]*?)\s*\}\}/g;

export const readJustfile = cached((files, file: string): TaskBook => {
  const reading: Reading = { files, places: [], modules: [], definitions: [] };
  const root = addModule(file, "", reading);
  const recipes = [...root.recipes];
  const first = recipes.find(([, each]) => each.some(({ attributes }) => /\bdefault\b/.test(attributes))) ?? recipes[0];
  return { ...reading, first: first?.[0], task: (name) => taskOf(name, reading.modules) };
});

function addModule(file: string, prefix: string, reading: Reading): Module {
  const tables = { recipes: new Map(), aliases: new Map(), variables: new Map(), settings: new Map() };
  const module: Module = { prefix, folder: folderOf(file), ...tables };
  reading.modules.push(module);
  readInto(module, file, reading);
  return module;
}

function readInto(module: Module, file: string, reading: Reading): void {
  if (reading.places.includes(file) || reading.places.length > MAX_INCLUDES) return;
  reading.places.push(file);

  let attributes: string[] = [];
  for (const [head = "", ...body] of blocksOf(reading.files.read(file) ?? "")) {
    if (!head.startsWith("[")) readItem(head, body, attributes, { module, file, reading });
    attributes = head.startsWith("[") ? [...attributes, ...(COSMETIC.test(head) ? [] : [head])] : [];
  }
}

/** Each line at the margin, without its comment, and the indented lines below it. */
function blocksOf(text: string): string[][] {
  const blocks: string[][] = [];
  for (const line of text.replace(/ ?\\\n[ \t]*/g, " ").split("\n")) {
    if (/^\s*(#(?!!)|$)|^#/.test(line)) continue;

    const comment = line.replace(STRING, (string) => "x".repeat(string.length)).indexOf("#");
    if (/^[\s})]/.test(line)) blocks.at(-1)?.push(line);
    else blocks.push([line.slice(0, comment < 0 ? undefined : comment).trim()]);
  }
  return blocks;
}

function readItem(
  head: string,
  body: readonly string[],
  attributes: readonly string[],
  { module, file, reading }: { module: Module; file: string; reading: Reading },
): void {
  const text = [...attributes, head, ...body].join("\n");
  const define = (name: string, meaning = expressionMeaning) => {
    const earlier = reading.definitions.findLast((each) => each.file === file && each.name === name);
    const definition = { file, name, meaning, text: earlier ? `${earlier.text}\n${text}` : text };
    reading.definitions.push(definition);
    return definition;
  };

  const [, keyword, name = "", value = ""] = /^(?:(alias|set|export)\s+)?([\w-]+)\s*:=\s*(.*)/.exec(head) ?? [];
  const [, link, child = "", path] = /^(import|mod)\??(?:\s+([\w-]+))?(?:\s+["'](.*)["'])?$/.exec(head) ?? [];
  const [, recipe, parameters = "", needs = ""] = HEADER.exec(head) ?? [];
  const folder = folderOf(file);

  const flag = /^set\s+([\w-]+)$/.exec(head)?.[1];

  if (flag) module.settings.set(flag, { definition: define(`setting "${flag}"`), value: "true" });
  else if (keyword === "alias") module.aliases.set(name, { definition: define(`alias "${name}"`), target: value });
  else if (keyword === "set") module.settings.set(name, { definition: define(`setting "${name}"`), value });
  else if (name) {
    const definition = define(`variable "${name}"`, variableMeaning(name, expressionMeaning));
    module.variables.set(name, { definition, value, exported: keyword === "export" });
  } else if (link === "import") readInto(module, locate(folder, path ?? "") || file, reading);
  else if (link === "mod") {
    const base = locate(folder, path ?? child) ?? folder;
    const inside = ["mod.just", ...JUSTFILES].map((each) => within(base, each));
    const found = search(reading.files, [""], [path ? base : `${base}.just`, ...inside]).file;
    if (found) addModule(found, `${module.prefix}${child}::`, reading);
  } else if (recipe) {
    const definition = define(`recipe "${recipe}"`, recipeMeaning);
    const added = { definition, attributes: attributes.join(""), parameters, needs, body };
    module.recipes.set(recipe, [...(module.recipes.get(recipe) ?? []), added]);
  }
}

function taskOf(path: string, modules: readonly Module[]): RunnerTask | undefined {
  const module = modules.findLast(({ prefix }) => path.startsWith(prefix));
  if (!module) return undefined;

  const name = path.slice(module.prefix.length);
  const alias = module.aliases.get(name);
  if (alias) return { definitions: [alias.definition], needs: [module.prefix + alias.target], commands: [], env: {} };

  const recipes = module.recipes.get(name);
  if (!recipes) return undefined;

  const text = recipes.map(({ definition }) => definition.text).join("\n");
  const expressions = [
    ...[...text.matchAll(/\{\{(.*?)\}\}|\$\{?(\w+)/g)].map(([, inner, variable]) => inner ?? variable),
    ...recipes.flatMap(({ parameters, needs }) => [parameters, ...(needs.match(/\(.*\)/) ?? [])]),
    ...[...module.variables].filter(([each, { exported }]) => exported && steers(each, "")).map(([each]) => each),
  ];
  const used = mentioned(expressions.join(" "), namesIn, (each) => module.variables.get(each)?.definition.text ?? "");
  const commands = recipes.flatMap((recipe) => commandsOf(recipe, module));

  return {
    definitions: [
      ...recipes.map(({ definition }) => definition),
      ...[...used].flatMap((each) => module.variables.get(each)?.definition ?? []),
      ...["shell", "working-directory"].flatMap((each) => module.settings.get(each)?.definition ?? []),
    ],
    needs: recipes
      .flatMap(
        ({ needs }) =>
          needs
            .replace(STRING, "")
            .replace(/\(\s*([\w:-]+)[^)]*\)/g, " $1 ")
            .match(/[\w:-]+/g) ?? [],
      )
      .map((need) => module.prefix + need),
    commands,
    env: commands.some(({ run }) => run.includes("{{")) ? undefined : exportsFor(recipes, module),
    attended: recipes.some(({ attributes }) => /\bconfirm\b/.test(attributes)),
    hidden: recipes.some(({ parameters }) => parametersOf(parameters).some(({ required }) => required)),
  };
}

function exportsFor(recipes: readonly Recipe[], { settings, variables }: Module): Variables | undefined {
  const exported = [...variables].filter(([, each]) => each.exported || settings.has("export"));
  const entries = exported.map(([name, { value }]) => [name, literalOf(value)]);
  const isExact =
    recipes.length === 1 &&
    entries.every(([, value]) => value !== undefined) &&
    ![...settings.keys()].some((name) => name.startsWith("dotenv")) &&
    ![...variables.values()].some(({ value }) => (/env\w*\(["'](\w+)/.exec(value)?.[1] ?? "") in process.env) &&
    recipes.every(
      ({ attributes, parameters, needs }) =>
        !/\b(env|no-cd)\b/.test(attributes) && !parameters.includes("$") && !/[(&]/.test(needs),
    );
  return isExact ? Object.fromEntries(entries) : undefined;
}

function commandsOf({ attributes, parameters, body }: Recipe, module: Module) {
  const folder = /working-directory\s*[(:]\s*(["'].*?["'])/.exec(attributes)?.[1];
  const base = locate(module.folder, literalOf(module.settings.get("working-directory")?.value) ?? ".");
  const cwd = locate(base ?? module.folder, literalOf(folder) ?? ".") ?? module.folder;

  const defaults = new Map(parametersOf(parameters).map(({ name, value }) => [name, value]));
  const lookUp = (name: string) => {
    if (/^(justfile|source)_dir(ectory)?\(\)$/.test(name)) return `${ROOT}/${module.folder}`;
    if (name === "just_executable()") return "just";
    return defaults.has(name) ? (literalOf(defaults.get(name)) ?? "") : literalOf(module.variables.get(name)?.value);
  };

  const lines = body.map((line) => fill(line.trim(), INTERPOLATION, lookUp));
  const isScript = lines[0]?.startsWith("#!") || /\bscript\b/.test(attributes);
  if (isScript) return [{ run: lines.join("\n"), cwd }];
  return lines.map((line) => ({ run: line.replace(/^[@-]+/, ""), cwd, mayFail: /^@?-/.test(line) }));
}

function parametersOf(text: string) {
  const found = text.matchAll(/([*+]?)\$?([\w-]+)(?:\s*=\s*("[^"]*"|'[^']*'|\(.*?\)|\S+))?/g);
  return [...found].map(([, mark, name = "", value]) => ({ name, value, required: mark !== "*" && !value }));
}

/** The value of a string, or the default of an environment variable. */
function literalOf(expression = ""): string | undefined {
  return /^(?:env\w*\([^,]*,\s*)?(["'])([^"']*)\1\)?$/.exec(expression.trim())?.[2];
}

function namesIn(expression: string): string[] {
  return expression.replace(STRING, "").match(/[A-Za-z_][\w-]*/g) ?? [];
}

function expressionMeaning(text: string): string {
  const tokens = text.match(new RegExp(`${STRING.source}|[\\w-]+|\\S`, "g")) ?? [];
  return tokens.map((token) => token.replace(/^'(.*)'$/, '"$1"')).join(" ");
}

function recipeMeaning(text: string): string {
  const lines = text.replace(INTERPOLATION, "{{$1}}").split("\n");
  const header = lines.filter((line) => /^\S/.test(line)).map((line) => line.replace(/^@/, ""));
  const body = lines.filter((line) => /^\s/.test(line)).map((line) => line.trim().replace(/^(-?)@/, "$1"));
  const shebang = body[0]?.startsWith("#!") ? body[0] : "";
  const meaning = /^$|sh\b/.test(shebang) ? shellMeaning : linesMeaning;
  return [expressionMeaning(header.join(" ")), shebang, meaning(body.join("\n"))].join("\n");
}
