import type { ProjectFiles } from "../../tree/content.ts";
import { within } from "../../tree/paths.ts";
import { at, readData } from "./data.ts";
import { upFrom } from "./files.ts";
import type { TracedCall } from "./trace.ts";

/** Each pattern is tried on a program and its arguments, joined by spaces. */
const SHIPS = [
  /^(npm|pnpm|yarn|yarn npm|bun|cargo|poetry|uv|pdm|hatch|flit|lerna|changeset|jsr|vsce) (-\S+ )*(publish|version)( |$)/,
  /^(git (push|commit|tag -\w*[as])|(docker|podman|helm|gem)( \S+)? push|twine upload|gh release|goreleaser release)( |$)/,
  /^(semantic-release|release-it|np|gh-pages|vercel|scp|ssh|ansible-playbook)( |$)/,
  /^(kubectl (apply|delete|rollout)|(terraform|tofu) (apply|destroy)|helm (install|upgrade)|pulumi up|aws s3 (cp|sync))( |$)/,
  /^(?!make |just |task |mise )\S+( [\w-]+)? (gh-)?deploy( |$)/,
  /^docker .* --push( |$)/,
];

const KEEPS_RUNNING = [
  / --(watch|watchAll|watch-all|serve|looponfail)(=true)?( (?!false)|$)/,
  /^(tsc|vue-tsc|vitest|mocha|ava|rollup|webpack|babel|sass|task|vite) (.* )?-w( |$)/,
  /^(nodemon|watchexec|watch|entr|chokidar|onchange|ptw|pytest-watch(er)?|air|bacon|serve|http-server|live-server)( |$)/,
  /^(uvicorn|gunicorn|http\.server|webpack-dev-server|sphinx-autobuild|tail -f|flask run|cypress open)( |$)/,
  /^(vitest|cargo|turbo|mise|tsx|next|nuxt|astro|ng|webpack|mkdocs|hugo|wrangler|storybook|react-scripts) (watch|dev|serve|server|start)( |$)/,
  /^vite(?! (.* )?build\b)( |$)/,
  /^(vitest|playwright) (.* )?--ui( |$)/,
  /^ng test(?!.* --(watch[= ]false|no-watch))/,
  /^karma start(?!.* --single-run)/,
  /^docker[ -]compose (.* )?up(?!.* (-d|--detach|--wait|--exit-code-from|--abort-on-container-exit))/,
  / runserver( |$)/,
];

const REWRITES = [
  / --(fix|fix-only|write|apply|apply-unsafe|in-place|autocorrect\S*|updateSnapshot|update-snapshots?|snapshot-update)(=true)?( |$)/,
  /^(prettier|gofmt|gofumpt|goimports|shfmt|codespell|typos) (.* )?-[a-z]?w[a-z]?( |$)/,
  /^(jest|vitest|playwright) (.* )?(-u|--update)( |$)/,
  /^(clang-format|autopep8|yapf|sed|perl) (.* )?-p?i/,
  /^rubocop (.* )?-[aA]( |$)/,
  /^(go (fmt|fix|generate)|cargo fix|pre-commit run|pyupgrade)( |$)/,
  /^(black|isort|rustfmt|ruff format|go mod tidy|(cargo|deno|dprint|terraform|golangci-lint|taplo) fmt)(?!.* --?(check|diff|c\b))( |$)/,
];

const INSTALLS = [
  /^(npm|pnpm|yarn|bun) (-\S+ )*(install|i|ci|add|up|update|upgrade|dedupe|rebuild)( |$)/,
  /^yarn( --(frozen-lockfile|immutable))?$/,
  /^(pip[\d.]*|uv (pip|tool)|pipx|pipenv|poetry|pdm|uv|conda|gem|bundle) (-\S+ )*(install|sync|add|lock|update)( |$)/,
  /^(go (get|install|mod (download|vendor))|cargo (install|binstall|fetch|update)|rustup \S+ (add|install))( |$)/,
  /^(playwright|cypress|apt(-get)?|brew|mise) (-\S+ )*install( |$)/,
];

const ONLY_TALKS = /^(echo|printf|grep|test|\[|:)$/;
const SHIPPING_SCRIPT = /^(deploy|publish|release)\b/;

export function matchesAny(patterns: readonly RegExp[], { argv }: TracedCall): boolean {
  const line = argv.join(" ");
  return !ONLY_TALKS.test(argv[0] ?? "") && patterns.some((pattern) => pattern.test(line));
}

export function ships(step: TracedCall): boolean {
  return SHIPPING_SCRIPT.test(step.task ?? "") || (!step.argv.includes("--dry-run") && matchesAny(SHIPS, step));
}

export function installs(step: TracedCall): boolean {
  return matchesAny(INSTALLS, step);
}

export function rewrites(step: TracedCall): boolean {
  return matchesAny(REWRITES, step);
}

/** Whether a step must not run with nobody watching. npm's placeholder is here as it can never pass. */
export function isHazard(step: TracedCall, files: ProjectFiles): boolean {
  const { argv, attended, cwd } = step;
  const fixesByConfig =
    argv[0] === "ruff" && argv[1] !== "format" && !argv.includes("--no-fix") && ruffFixes(files, cwd);
  const placeholder = argv.join(" ").includes("Error: no test specified");
  return attended || placeholder || fixesByConfig || ships(step) || rewrites(step) || matchesAny(KEEPS_RUNNING, step);
}

/** These watch for changes unless `CI` is set. */
export function watchesOutsideCi({ argv }: TracedCall): boolean {
  const once = argv.some((arg) => /^(run|--run|--no-watch|--watch(All)?=false)$/.test(arg));
  return !once && /^(vitest|(react-scripts|craco|react-app-rewired) test)( |$)/.test(argv.join(" "));
}

export function ruffFixes(files: ProjectFiles, cwd: string): boolean {
  return upFrom(cwd).some((folder) =>
    [
      at(readData(files, within(folder, "pyproject.toml")), "tool", "ruff", "fix"),
      at(readData(files, within(folder, "ruff.toml")), "fix"),
      at(readData(files, within(folder, ".ruff.toml")), "fix"),
    ].includes(true),
  );
}
