import { dirname, join } from "node:path";
import ignore from "ignore";
import { readText } from "../workspace/files.ts";
import type { Worktree } from "../workspace/repository.ts";

/**
 * Answers whether ignore rules name a file, without starting git. It errs towards yes: a tracked file that a rule
 * names counts as ignored.
 */
export function ignoreRules(worktree: Worktree, home: string): (file: string) => boolean {
  const loaded = new Map<string, Rule[]>();
  const ignores = (path: string, name: string) => {
    const rules = loaded.get(path) ?? readRules(path);
    loaded.set(path, rules);

    // Compiling a rule costs far more than ruling it out, and most paths leave no rule to compile.
    const possible = rules.filter(({ fragments }) => fragments.every((fragment) => name.includes(fragment)));
    if (possible.length === 0) return false;

    const matcher = ignore({ ignorecase: false, allowRelativePaths: true });
    return matcher.add(possible.map(({ pattern }) => pattern)).ignores(name);
  };

  const { root, commonDir } = worktree;
  let shared: string[] | undefined;
  return (file) => {
    shared ??= [join(commonDir, "info", "exclude"), excludesFile(commonDir, home)];

    const sources: [rules: string, folder: string][] = [];
    for (let folder = dirname(file); folder.length >= root.length && folder !== "/"; folder = dirname(folder)) {
      sources.push([`${folder}/.gitignore`, folder]);
    }
    for (const rules of shared) sources.push([rules, root]);
    return sources.some(([rules, folder]) => ignores(rules, file.slice(folder.length + 1)));
  };
}

interface Rule {
  readonly pattern: string;
  /** Text that every path which it matches must contain. */
  readonly fragments: readonly string[];
}

function readRules(path: string): Rule[] {
  const patterns = (readText(path) ?? "").replace(/^\uFEFF/, "").match(/^[^#\r\n].*/gm) ?? [];
  return patterns.map((pattern) => ({ pattern, fragments: pattern.replace(/^!|\[.*\]|\\./g, "*").split(/[*?/\s]+/) }));
}

function excludesFile(commonDir: string, home: string): string {
  const configHome = process.env.XDG_CONFIG_HOME || join(home, ".config");
  for (const config of [join(commonDir, "config"), join(home, ".gitconfig"), join(configHome, "git", "config")]) {
    const path = /^\s*excludesfile\s*=\s*"?([^"\r\n]*[^"\s])/im.exec(readText(config) ?? "")?.[1];
    if (path) return path.replace(/^~/, home);
  }
  return join(configHome, "git", "ignore");
}
