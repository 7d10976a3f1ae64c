/** Git says what it ignores. It is not asked about a file that no rule could match, which spares most hooks its start. */
import { dirname, join } from "node:path";
import ignore from "ignore";
import { readText } from "../workspace/files.ts";
import { askGit } from "../workspace/git.ts";
import { inBatches } from "../workspace/git-process.ts";
import { unquote } from "../workspace/git-queries.ts";
import { gitSettings } from "../workspace/git-settings.ts";
import { findWorktree, type Worktree } from "../workspace/repository.ts";

/** Those of the paths that git ignores. With `--no-index`, those that a rule names, tracked or not. Undefined if git fails. */
export function ignoredAmong(
  root: string,
  paths: readonly string[],
  deadline?: number,
  flags: readonly string[] = [],
): Set<string> | undefined {
  const ignored = new Set<string>();
  // Git would take a leading colon for the start of a pathspec's options.
  for (const batch of inBatches(paths.map((path) => `./${path}`))) {
    const answer = askGit(root, ["check-ignore", ...flags, "--", ...batch], { deadline, exitCodes: [0, 1] });
    if (answer === undefined) return undefined;

    for (const line of answer.split("\n")) if (line) ignored.add(unquote(line).slice("./".length));
  }
  return ignored;
}

/** Tells whether git ignores a file, given by its absolute path. If git cannot say, the answer is yes. */
export function ignoreTest(worktree: Worktree, deadline: number): (file: string) => boolean {
  const roughTests = new Map<string, (file: string) => boolean>();
  const answers = new Map<string, boolean>();

  /** Undefined if git cannot say. */
  function isIgnoredIn(repository: Worktree, file: string): boolean | undefined {
    const { root } = repository;
    const mayBeIgnored = roughTests.get(root) ?? roughTest(repository, deadline);
    roughTests.set(root, mayBeIgnored);

    const path = file.slice(root.length + 1);
    return mayBeIgnored(file) && ignoredAmong(root, [path], deadline)?.has(path);
  }

  function isIgnored(file: string): boolean {
    let repository = findWorktree(dirname(file)) ?? worktree;
    if (isIgnoredIn(repository, file) ?? true) return true;

    // The rules around a nested repository count too. Those around a submodule do not, and git refuses to apply them.
    while (repository.root.startsWith(`${worktree.root}/`)) {
      repository = findWorktree(dirname(repository.root)) ?? worktree;
      if (isIgnoredIn(repository, file)) return true;
    }
    return false;
  }

  return (file) => {
    const answer = answers.get(file) ?? isIgnored(file);
    answers.set(file, answer);
    return answer;
  };
}

interface Rule {
  readonly pattern: string;
  /** Text that every path which it matches must contain. */
  readonly fragments: readonly string[];
}

/** Errs towards yes: it goes by every rule that ignores, in any case and form of its letters, and by none that takes back. */
function roughTest(worktree: Worktree, deadline: number): (file: string) => boolean {
  const { root, commonDir } = worktree;
  const rulesByFile = new Map<string, Rule[]>();
  let sharedFiles: string[] | undefined;

  function matches(rulesFile: string, name: string): boolean {
    const rules = rulesByFile.get(rulesFile) ?? readRules(rulesFile);
    rulesByFile.set(rulesFile, rules);

    // Compiling a rule costs far more than ruling it out, and most paths leave no rule to compile.
    const folded = fold(name);
    const possible = rules.filter(({ fragments }) => fragments.every((fragment) => folded.includes(fragment)));
    if (possible.length === 0) return false;

    // Git matches bytes, so that for it one "?" is not one such letter.
    if (/[^ -~]/.test(name)) return true;
    return ignore({ allowRelativePaths: true })
      .add(possible.map(({ pattern }) => pattern))
      .ignores(name);
  }

  return (file) => {
    for (let folder = dirname(file); folder.length >= root.length && folder !== "/"; folder = dirname(folder)) {
      if (matches(`${folder}/.gitignore`, file.slice(folder.length + 1))) return true;
    }

    sharedFiles ??= [join(commonDir, "info", "exclude"), gitSettings(worktree, deadline).excludesFile];
    return sharedFiles.some((rulesFile) => matches(rulesFile, file.slice(root.length + 1)));
  };
}

function readRules(path: string): Rule[] {
  const patterns = (readText(path) ?? "").match(/^[^#!\r\n].*/gm) ?? [];
  return patterns.map((pattern) => ({
    pattern,
    fragments: fold(pattern.replace(/\[.*\]|\\./g, "*")).split(/[*?/\s]+/),
  }));
}

function fold(text: string): string {
  return text.normalize().toLowerCase();
}
