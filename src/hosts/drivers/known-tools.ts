/**
 * The test runners, linters, formatters and type checkers that an agent may run on single files. Each has the options
 * that it may be given: none of them names code to load, a program to start or a place to write.
 */
export interface KnownTool {
  /** Its program, and the words that must follow that. */
  readonly command: string;
  /** How it is installed, or the file at the top of a project that has it. A tool with neither must be in a check. */
  readonly from?: "node" | "python" | { readonly file: string };
  /** Regular expressions, with spaces between. One that ends in `=` may have a value joined to it. */
  readonly options: string;
  /** More of those, with which it changes files. */
  readonly writing?: string;
  /** If it changes files by default, the option that stops that. */
  readonly checkOnly?: string;
}

const GO = { file: "go.mod" };
const CARGO = { file: "Cargo.toml" };

const JS_TESTS = "-t --testNamePattern= --bail= --silent --no-color --no-coverage --passWithNoTests";
const TYPES = "--noEmit -p --project --pretty --skipLibCheck --strict";
const BIOME = "--verbose --max-diagnostics= --error-on-warnings --colors=off";
const PACKAGES =
  "-p --package --workspace --all --all-targets --all-features --features --lib --tests --test -q --quiet";

export const KNOWN_TOOLS: readonly KnownTool[] = [
  ...["vitest run", "vitest --run"].map(
    (command): KnownTool => ({
      command,
      from: "node",
      options: `${JS_TESTS} --project= --maxWorkers= --reporter[=\\x20](?:dot|verbose|default)`,
      writing: "-u --update",
    }),
  ),
  { command: "jest", from: "node", options: `${JS_TESTS} -i --runInBand --verbose --ci`, writing: "-u" },
  { command: "mocha", from: "node", options: "-[gfb] --grep= --bail --exit --recursive --timeout=" },
  { command: "ava", from: "node", options: "-[msv] --match= --serial --verbose --fail-fast" },
  {
    command: "playwright test",
    from: "node",
    options: "-[gx] --grep= --project= --reporter=(?:line|list|dot)",
  },
  { command: "eslint", from: "node", options: "--quiet --max-warnings= --no-color", writing: "--fix" },
  { command: "oxlint", from: "node", options: "--quiet --deny-warnings", writing: "--fix" },
  {
    command: "prettier",
    from: "node",
    options: "-[cl] --check --list-different --ignore-unknown",
    writing: "-w --write",
  },
  ...["check", "lint", "format", "ci"].map(
    (verb): KnownTool => ({ command: `biome ${verb}`, from: "node", options: BIOME, writing: "--write --fix" }),
  ),
  ...["tsc", "tsgo", "vue-tsc"].map(
    (command): KnownTool => ({ command, from: "node", options: TYPES, writing: "-b --build", checkOnly: "--noEmit" }),
  ),
  { command: "node --test", options: "--test-name-pattern= --test-only --test-reporter=(?:spec|tap|dot)" },
  { command: "bun test", options: "-t --test-name-pattern= --bail" },

  {
    command: "pytest",
    from: "python",
    options: `-[xqvsl]+ -[kmn] -r[a-zA-Z]+ --lf --ff --co --collect-only --no-header --no-cov --disable-warnings
      --verbose --quiet --tb= --maxfail= --durations= --color= -p\\x20no:cacheprovider`,
  },
  { command: "unittest", options: "-[vqfb]+ -[ks]" },
  {
    command: "ruff check",
    from: "python",
    options: "-q --diff --no-fix --select= --output-format=",
    writing: "--fix",
  },
  { command: "ruff format", from: "python", options: "-q --check --diff", checkOnly: "--check" },
  { command: "black", from: "python", options: "-q --check --diff", checkOnly: "--check" },
  { command: "isort", from: "python", options: "-q --check --check-only --diff", checkOnly: "--check" },
  { command: "mypy", from: "python", options: "-p --strict --pretty --ignore-missing-imports --show-error-codes" },
  { command: "pyright", from: "python", options: "--warnings" },
  { command: "flake8", from: "python", options: "--count --statistics --select= --max-line-length=" },
  { command: "pylint", from: "python", options: "-E --errors-only --disable=" },

  {
    command: "go test",
    from: GO,
    options: "-v -race -short -failfast -cover -run= -count= -timeout=",
  },
  { command: "go vet", from: GO, options: "-v" },
  { command: "gofmt", from: GO, options: "-[lds]", writing: "-w" },
  { command: "golangci-lint run", options: "-v", writing: "--fix" },
  { command: "cargo test", from: CARGO, options: `${PACKAGES} --doc --no-fail-fast -- --nocapture --exact` },
  { command: "cargo check", from: CARGO, options: PACKAGES },
  { command: "cargo clippy", from: CARGO, options: `${PACKAGES} -- -D` },
  { command: "cargo fmt", from: CARGO, options: "-p --all -- --check", checkOnly: "--check" },
  { command: "rspec", from: { file: ".rspec" }, options: "-e --example --fail-fast" },
  { command: "rubocop", from: { file: ".rubocop.yml" }, options: "--only", writing: "-a --autocorrect" },
  { command: "shellcheck", options: "-x" },
];
