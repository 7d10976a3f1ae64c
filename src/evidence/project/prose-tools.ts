/** The prose that a check's commands and their configs may read. */
import type { ProjectFiles } from "../../tree/content.ts";
import { isTestPath } from "../test-source/paths.ts";
import { isCompiler } from "./build-typescript.ts";
import { type Command, locate, snapshot, unique } from "./files.ts";
import { matchesAny } from "./hazards.ts";
import { ANY_NAME, proseNamesIn } from "./prose-names.ts";
import { programFileOf, scriptsOf, works } from "./steps.ts";
import { configsOf } from "./tool-configs.ts";
import { type TracedCall, trace } from "./trace.ts";

/** Programs that read no prose unless their arguments, their configs or the project's code name it. */
const READ_CODE_ONLY = [
  /^(vitest|jest|_?mocha|ava|borp|tap|uvu|jasmine|tsd|tstyche|oxlint|bun test|(node|tsx) (.* )?--test)( |$)/,
  /^(tsup|tsdown|unbuild|rollup|esbuild|rm|rimraf|del-cli|mkdir)( |$)/,
  /^(py\.?test|unittest|coverage|mypy|(based)?pyright|ty check|ruff check|flake8|pylint|black|isort|uv -V)( |$)/,
  /^(go (test|vet|build|list)|gotestsum|golangci-lint run|staticcheck|gofmt)( |$)/,
  /^cargo (test|nextest|clippy|check|build|fmt)( |$)/,
];

/** Options and plugins that turn such a program to prose. */
const TURNS_TO_PROSE = /markdown|mdx|remark|codeblocks|doctest.(glob|rst|plus)|[{,(|]md[},)|]/i;
/** ESLint's shared configs may hold a plugin for Markdown. */
const SHARED_CONFIG = /eslint-config(?!-prettier)|@[\w-]+\/eslint["']/;
const LOOKS_FURTHER = /(child_|sub)process|execa|\bzx\b|prettier|readdir|glob|walk|listdir|iterdir|["']\.\/\w/i;

/** Patterns for names of files and folders. A program that we do not know may read any. */
export function proseReadByTools(command: Command, files: ProjectFiles): string[] {
  const state = snapshot(files);
  const { steps, complete } = trace(command, state);
  if (!complete) return [ANY_NAME];

  const texts = [command.run, ...steps.flatMap((step) => [step.cwd, ...scriptsOf(step, state)])];
  for (const step of steps.filter(works)) {
    const configs = configsOf(step, state).flatMap((part) => part.read(state) ?? []);
    const settings = [step.argv.join(" "), ...configs];
    if (settings.some((text) => TURNS_TO_PROSE.test(text)) || !readsCodeOnly(step, configs, state)) return [ANY_NAME];
    texts.push(...settings);
  }

  // In shell and INI files a name needs no quotes.
  const words = unique(texts.flatMap((text) => text.split(/[\s=<;]+/))).map((word) => `"${word}"`);
  const programs = steps.flatMap((step) => state.read(programFileOf(step) ?? "")?.split("\n") ?? []);
  return unique([...words, ...programs].flatMap(proseNamesIn));
}

function readsCodeOnly(step: TracedCall, configs: readonly string[], files: ProjectFiles): boolean {
  if (isCompiler(step) || matchesAny(READ_CODE_ONLY, step)) return true;
  if (step.argv[0] === "eslint")
    return keepsToFolders(step, files) || !configs.some((text) => SHARED_CONFIG.test(text));

  const file = programFileOf(step);
  const text = file === undefined ? undefined : files.read(file);
  const isReadable = file !== undefined && text && /\.([cm]?[jt]s|py)$/.test(file);
  return isReadable ? isTestPath(file) || !LOOKS_FURTHER.test(text) : false;
}

/** Whether it is given folders below its own, and nothing that stands for all. */
function keepsToFolders({ argv, cwd }: TracedCall, files: ProjectFiles): boolean {
  const isFolder = (word: string) => files.list(locate(cwd, word) ?? word).length > 0;
  const operands = argv.filter(
    (word, index) => index > 0 && !word.startsWith("-") && !argv[index - 1]?.startsWith("-"),
  );
  return operands.some(isFolder) && !argv.some((word) => /^(\.\/?|(\.\/)?\*.*)$/.test(word));
}
