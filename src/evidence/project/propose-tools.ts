import type { ProjectFiles } from "../../tree/content.ts";
import { within } from "../../tree/paths.ts";
import type { Candidate, CheckKind } from "./candidates.ts";
import { at, entriesOf, readData, textsOf } from "./data.ts";
import { exists } from "./files.ts";
import { ruffFixes } from "./hazards.ts";
import { configsOf } from "./tool-configs.ts";

export function proposeForPython(kind: CheckKind, cwd: string, files: ProjectFiles): Candidate[] {
  const project = readData(files, within(cwd, "pyproject.toml"));
  const required = requirementsOf(project, cwd, files);
  const configured = (...argv: string[]) => isConfigured(argv, cwd, files);
  const manager = ["uv", "poetry", "pdm"].find((name) => exists(files, within(cwd, `${name}.lock`)));
  const declared = ["uv", "poetry"].find((name) => at(project, "tool", name) !== undefined);
  const prefix = (manager ?? declared) ? `${manager ?? declared} run ` : "";

  const uses = (name: string, ...args: string[]) => required.has(name) || configured(name, ...args);
  const command = (line: string, ...also: string[]) => [
    { run: prefix + line, cwd, also: also.map((each) => prefix + each) },
  ];

  if (kind === "lint" && uses("ruff", "check")) {
    return ruffFixes(files, cwd) ? command("ruff check --no-fix .") : command("ruff check .", "ruff check");
  }
  if (kind === "types" && uses("mypy") && (configured("mypy") || !configured("pyright"))) {
    const namesFiles = configsOf({ argv: ["mypy"], cwd }, files).some((part) =>
      /^(files|packages|modules) ?=/m.test(part.read(files) ?? ""),
    );
    return command(namesFiles ? "mypy" : "mypy .");
  }
  if (kind === "types" && uses("pyright")) return command(required.has("basedpyright") ? "basedpyright" : "pyright");
  return kind === "test" && uses("pytest") ? command("pytest", "python -m pytest") : [];
}

function isConfigured(argv: readonly string[], cwd: string, files: ProjectFiles): boolean {
  const project = readData(files, within(cwd, "pyproject.toml"));
  const hasTable = at(project, "tool", argv[0] ?? "") !== undefined;
  return hasTable || configsOf({ argv, cwd }, files).some((part) => part.read(files) !== undefined);
}

/** The names of the packages that a project requires, in any group. */
function requirementsOf(project: unknown, cwd: string, files: ProjectFiles): Set<string> {
  const valuesOf = (...keys: string[]) => entriesOf(at(project, ...keys)).map(([, value]) => value);
  const poetry = [
    at(project, "tool", "poetry", "dependencies"),
    at(project, "tool", "poetry", "dev-dependencies"),
    ...valuesOf("tool", "poetry", "group").map((group) => at(group, "dependencies")),
  ];
  const lists = files.list(cwd).filter((name) => /requirements.*\.txt$/.test(name));

  const requirements = textsOf([
    at(project, "project", "dependencies"),
    valuesOf("project", "optional-dependencies"),
    valuesOf("dependency-groups"),
    at(project, "tool", "uv", "dev-dependencies"),
    valuesOf("tool", "pdm", "dev-dependencies"),
    poetry.flatMap(entriesOf).map(([name]) => name),
    lists.map((name) => files.read(within(cwd, name))?.split("\n")),
  ]);
  const names = requirements.map((requirement) => /^[\w.-]*/.exec(requirement.toLowerCase())?.[0] ?? "");
  return new Set(names.map((name) => name.replace(/^pytest-.*/, "pytest")));
}

export function proposeForGo(kind: CheckKind, cwd: string, files: ProjectFiles): Candidate[] {
  const config = files.list(cwd).find((name) => /^\.golangci\.(ya?ml|toml|json)$/.test(name));
  const fixes = config && at(readData(files, within(cwd, config)), "issues", "fix") === true;

  const run = {
    lint: config ? `golangci-lint run${fixes ? " --fix=false" : ""}` : "go vet ./...",
    // When `./...` is one main package, go would write its program into the folder.
    types: "go build -o /dev/null ./...",
    build: undefined,
    test: "go test ./...",
  }[kind];
  return run ? [{ run, cwd }] : [];
}

export function proposeForRust(kind: CheckKind, cwd: string, files: ProjectFiles): Candidate[] {
  const workspace = at(readData(files, within(cwd, "Cargo.toml")), "workspace");
  const all = workspace !== undefined && at(workspace, "default-members") === undefined;
  const verb = { lint: "clippy", types: "check", build: undefined, test: "test" }[kind];
  return verb ? [{ run: `cargo ${verb}${all ? " --workspace" : ""}`, cwd }] : [];
}
