import type { ProjectFiles } from "../../tree/content.ts";
import { UNSET, type Variables } from "./calls.ts";
import { type Command, cached, exists, expandGlob, locate, ROOT, unique } from "./files.ts";
import { type MakeAssignment, type MakeLine, type MakeRule, parseMakefile } from "./make-syntax.ts";
import { linesMeaning, shellMeaning, variableMeaning } from "./meaning.ts";
import { LOCATES } from "./script-words.ts";
import {
  fill,
  MAX_INCLUDES,
  mentioned,
  type RunnerDefinition,
  type RunnerTask,
  steers,
  type TaskBook,
} from "./task-book.ts";

interface Makefile {
  readonly cwd: string;
  readonly places: string[];
  readonly rules: Map<string, MakeRule[]>;
  readonly values: Map<string, string>;
  readonly exported: Set<string>;
  readonly unexported: Set<string>;
  /** The variables whose value depends on a condition, a target, or the line that reads them. */
  readonly varying: Set<string>;
  /** Those that a `:=` has read, and so taken with the value that they had then. */
  readonly taken: Set<string>;
  /** Whether it gives commands variables that are not followed here. */
  hasHiddenExports: boolean;
  /** By name, then by file. */
  readonly definitions: Map<string, Map<string, RunnerDefinition>>;
}

const REFERENCE = /\$\((?:call )?([\w.-]+)(?:,[^()]*)?\)|\$\{([\w.-]+)\}/g;
/** A function whose words are files that are there, with up to two levels of functions inside it. */
const LISTS_FILES = /\$\((wildcard|realpath|shell (find|git ls-files)) ([^()]|\(([^()]|\([^()]*\))*\))*\)/g;
const SETTINGS = "$(SHELL) $(.SHELLFLAGS) $(.RECIPEPREFIX)";

/** `cwd` is where make runs, and so where included files are looked for. */
export const readMakefile = cached((files, file: string, cwd: string): TaskBook => {
  const values = new Map([
    ["MAKE", "make"],
    ["CURDIR", `${ROOT}/${cwd}`],
    ["PWD", `${ROOT}/${cwd}`],
  ]);
  const makefile: Makefile = {
    cwd,
    values,
    places: [],
    rules: new Map(),
    exported: new Set(),
    unexported: new Set(),
    varying: new Set(),
    taken: new Set(),
    hasHiddenExports: false,
    definitions: new Map(),
  };
  include(file, makefile, files);

  return {
    places: makefile.places,
    definitions: [...makefile.definitions.values()].flatMap((byFile) => [...byFile.values()]),
    first: values.get(".DEFAULT_GOAL") ?? [...makefile.rules.keys()].find((target) => !/^\.|%/.test(target)),
    task: (name) => taskOf(name, makefile, files),
  };
});

function include(file: string, makefile: Makefile, files: ProjectFiles): void {
  if (makefile.places.includes(file) || makefile.places.length > MAX_INCLUDES) return;
  makefile.places.push(file);

  for (const line of parseMakefile(files.read(file) ?? "")) {
    if (line.kind === "rule") addRule(line, file, makefile);
    else if (line.kind === "assignment") addAssignment(line, file, makefile);
    else if (line.kind === "include") addIncludes(line, makefile, files);
    else addExports(line, makefile);
  }
}

function addExports({ kind, names, conditions }: Extract<MakeLine, { names: unknown }>, makefile: Makefile): void {
  for (const name of names) (kind === "export" ? makefile.exported : makefile.unexported).add(name);
  const isPlain = names.length > 0 && conditions.length === 0 && !names.some((name) => name.includes("$"));
  if (!isPlain) makefile.hasHiddenExports = true;
}

function addIncludes(line: Extract<MakeLine, { kind: "include" }>, makefile: Makefile, files: ProjectFiles): void {
  const words = wordsOf(line.paths.replace(/\$\(wildcard ([^()]*)\)/g, "$1"), makefile);
  const globs = words.flatMap((word) => locate(makefile.cwd, word) || []);
  const paths = globs.flatMap((glob) => expandGlob(files, glob)).filter((path) => !/(^|\/)\.env[^/]*$|\.d$/.test(path));

  const isUnread = globs.length < words.length || words.some((word) => /\.env\b|[$~]/.test(word));
  const mayVary = variablesIn(line.paths).some((name) => makefile.varying.has(name) || name in process.env);
  const isConditional = line.conditions.length > 0 && paths.some((path) => exists(files, path));
  if (isUnread || mayVary || isConditional) makefile.hasHiddenExports = true;

  for (const path of paths) include(path, makefile, files);
}

function define({ definitions }: Makefile, definition: RunnerDefinition & { name: string }): void {
  const byFile = definitions.get(definition.name) ?? new Map<string, RunnerDefinition>();
  const earlier = byFile.get(definition.file);
  const text = earlier ? `${earlier.text}\n${definition.text}` : definition.text;
  definitions.set(definition.name, byFile.set(definition.file, { ...definition, text }));
}

function addRule(rule: MakeRule, file: string, makefile: Makefile): void {
  for (const target of wordsOf(rule.targets.join(" "), makefile)) {
    makefile.rules.set(target, [...(makefile.rules.get(target) ?? []), rule]);

    const text = [...rule.conditions, `${target}: ${rule.prerequisites}`.trim(), ...rule.recipe].join("\n");
    if (target !== ".PHONY") define(makefile, { file, name: `target "${target}"`, text, meaning: ruleMeaning });
  }

  for (const target of rule.targets.includes(".PHONY") ? wordsOf(rule.prerequisites, makefile) : []) {
    define(makefile, { file, name: `.PHONY of "${target}"`, text: `.PHONY: ${target}`, meaning: () => "" });
  }
}

function addAssignment(assignment: MakeAssignment, file: string, makefile: Makefile): void {
  const { name, operator, value, exported, conditions, targets } = assignment;
  const line = `${exported ? "export " : ""}${name} ${operator} ${value}`;
  for (const target of targets ?? []) {
    const text = [...conditions, `${target}: ${line}`].join("\n");
    define(makefile, { file, name: `target "${target}"`, text, meaning: ruleMeaning });
  }

  const earlier = makefile.values.get(name);
  const keeps = earlier !== undefined && (operator === "?=" || targets !== undefined);
  if (!keeps) makefile.values.set(name, operator === "+=" && earlier ? `${earlier} ${value}` : value);
  if (targets || conditions.length > 0 || operator === "!=") makefile.varying.add(name);
  if (!keeps && makefile.taken.has(name)) makefile.varying.add(name);
  for (const read of operator.startsWith(":") ? variablesIn(value) : []) makefile.taken.add(read);
  if (exported && targets) makefile.hasHiddenExports = true;
  if (targets) return;

  if (exported) makefile.exported.add(name);
  const meaning = variableMeaning(name, (text) => linesMeaning(parenthesised(text)));
  if (name !== "MAKEFLAGS" || /(^| )(-[a-z]*[intq]|--(ignore-errors|dry-run|just-print|touch))/.test(value)) {
    define(makefile, { file, name: `variable "${name}"`, text: [...conditions, line].join("\n"), meaning });
  }
}

function taskOf(target: string, makefile: Makefile, files: ProjectFiles): RunnerTask | undefined {
  const { cwd, rules } = makefile;
  const named = (name: string) => [...(makefile.definitions.get(name)?.values() ?? [])];
  const phony = named(`.PHONY of "${target}"`);
  const isOnDisk = (name: string) => exists(files, locate(cwd, name) ?? name);
  const onDisk = isOnDisk(target);

  const hasRecipe = rules.get(target)?.some(({ recipe }) => recipe.length > 0);
  const implicit = hasRecipe || onDisk || phony.length > 0 ? [] : [...rules.keys()];
  const matched = [target, ...implicit].filter((each) => rules.has(each) && stemOf(each, target) !== undefined);
  if (matched.length === 0) return undefined;

  const own = unique([...matched, ".IGNORE", ".ONESHELL"]).flatMap((name) => named(`target "${name}"`));
  const text = own.map((definition) => definition.text).join("\n");
  const exported = [...makefile.exported].filter((name) => steers(name, text)).map((name) => `$(${name})`);
  const variables = mentioned(`${text} ${SETTINGS} $(MAKEFLAGS) ${exported.join(" ")}`, variablesIn, (name) =>
    named(`variable "${name}"`).reduce((all, definition) => `${all}\n${definition.text}`, ""),
  );

  const needs: string[] = [];
  const lines: Command[] = [];
  for (const name of unique(matched)) {
    const stem = stemOf(name, target) ?? "";
    for (const { prerequisites, recipe } of rules.get(name) ?? []) {
      const words =
        expand(prerequisites, makefile)
          .replace(LISTS_FILES, "")
          .match(/[^\s|]+/g) ?? [];
      needs.push(...words.map((word) => word.replace("%", () => stem)));
      for (const line of recipe.filter((each) => each.startsWith("\t")))
        lines.push({ run: shellOf(line, target, stem, makefile), cwd, mayFail: /^[\s@+]*-/.test(line) });
    }
  }

  const isMadeByPattern = (need: string) =>
    !rules.has(need) && [...rules.keys()].some((each) => each !== "%" && stemOf(each, need) !== undefined);
  const isComputed = (need: string) => need.includes("$");
  const mayDiffer = (onDisk && phony.length === 0) || needs.some((need) => isComputed(need) || isMadeByPattern(need));
  const oneShell = rules.has(".ONESHELL");
  return {
    // Without .PHONY, a target that is named like a file or folder counts as done.
    definitions: [...own, ...(onDisk ? phony : []), ...[...variables].flatMap((name) => named(`variable "${name}"`))],
    needs: needs.filter((need) => !isComputed(need) && (rules.has(need) || !(need.includes(".") || isOnDisk(need)))),
    commands: oneShell ? [{ run: lines.map(({ run }) => run).join("\n"), cwd }] : lines,
    env: mayDiffer ? undefined : exportsFor(text, makefile),
  };
}

/** What make adds to the environment of the rules with this text, if neither that nor they can be other than we read. */
function exportsFor(text: string, makefile: Makefile): Variables | undefined {
  const { values, exported, unexported, varying, rules } = makefile;
  const names = unique([...exported, ...[...values.keys()].filter((name) => name in process.env && name !== "PWD")]);
  const references = [text, ...names.map((name) => `$(${name})`)].join(" ");
  const used = [...mentioned(references, variablesIn, (name) => values.get(name) ?? "")];
  const isDefault = (name: string) =>
    [...(makefile.definitions.get(`variable "${name}"`)?.values() ?? [])].some((each) => /[?+]=/.test(each.text));
  const isInherited = (name: string) => name in process.env && (!values.has(name) || isDefault(name));

  const isExact =
    !makefile.hasHiddenExports &&
    !rules.has(".EXPORT_ALL_VARIABLES") &&
    !rules.has(".IGNORE") &&
    !/^(ifn?(eq|def)|else)\b|(?<!\$)\$[<^?]/m.test(text) &&
    !used.some((name) => name !== "SHELL" && (varying.has(name) || isInherited(name)));
  if (!isExact) return undefined;

  // Only a variable that names itself, as `PATH := bin:$(PATH)` does, is left unexpanded.
  const inherited = (whole: string, name = "", braced = "") =>
    LOCATES.test(name || braced) ? (process.env[name || braced] ?? "") : whole;
  const entries = names
    .filter((name) => name !== "SHELL")
    .map((name) => [name, expand(`$(${name})`, makefile).replace(REFERENCE, inherited)])
    .map(([name, value = ""]) => [name, value.replaceAll("$(shell pwd)", `${ROOT}/${makefile.cwd}`)]);
  if (entries.some(([, value]) => value?.includes("$"))) return undefined;
  return Object.fromEntries([...entries, ...[...unexported].map((name) => [name, UNSET])]);
}

/** What `%` stands for when a rule's target matches. */
function stemOf(pattern: string, target: string): string | undefined {
  if (pattern === target) return "";

  const [start = "", end] = pattern.split("%");
  const fits = end !== undefined && target.startsWith(start) && target.endsWith(end);
  return fits ? target.slice(start.length, target.length - end.length) : undefined;
}

function variablesIn(text: string): string[] {
  const references = text.replaceAll("$$", "").matchAll(/(?:\$[({](?:call )?|\bifn?def )([\w.-]+)/g);
  return [...references].map(([, name = ""]) => name);
}

/** A variable that the Makefile does not set is empty. */
function expand(text: string, { values }: Makefile): string {
  const escaped = (source: string) => source.replaceAll("$$", "\x01");
  return fill(escaped(text), REFERENCE, (name) => escaped(values.get(name) ?? "")).replaceAll("\x01", "$");
}

function wordsOf(text: string, makefile: Makefile): string[] {
  return expand(text, makefile).split(/\s+/).filter(Boolean);
}

function shellOf(line: string, target: string, stem: string, makefile: Makefile): string {
  return expand(
    line.replace(/(?<!\$)\$[@*]/g, (name) => (name === "$@" ? target : stem)),
    makefile,
  )
    .replace(/\$\(shell pwd\)/g, () => `${ROOT}/${makefile.cwd}`)
    .replace(/\$\((info|warning) [^()]*\)/g, "")
    .replaceAll("$(shell ", "$(")
    .replace(/^[ \t@+-]+/gm, "");
}

function parenthesised(text: string): string {
  return text.replace(/(?<!\$)\$\{([\w.-]+)\}/g, "$$($1)");
}

/** `@` only silences a command, whereas `-` ignores its failure. */
function ruleMeaning(text: string): string {
  return parenthesised(text)
    .split("\n")
    .map((line) => (line.startsWith("\t") ? shellMeaning(line.replace(/^\t(-?)@/, "$1")) : line))
    .join("\n");
}
