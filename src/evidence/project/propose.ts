import { isWithin } from "../../basis/paths.ts";
import type { Check } from "../../config/config.ts";
import type { ProjectFiles } from "../../tree/content.ts";
import { isCompiler } from "./build-typescript.ts";
import { builds } from "./builds.ts";
import { type Candidate, type CheckKind, firstVetted, KINDS, TASK_NAMES } from "./candidates.ts";
import { nameOf, snapshot, unique } from "./files.ts";
import { proposeForNode, typeChecksIn } from "./propose-node.ts";
import { provingSteps, type TimedCandidate, withoutRepeats } from "./propose-repeats.ts";
import { proposeForGo, proposeForPython, proposeForRust } from "./propose-tools.ts";
import { RUNNERS } from "./task-runners.ts";
import { type Ecosystem, toolOf } from "./tools.ts";
import { type TracedCall, trace } from "./trace.ts";

export interface ProposedCheck {
  readonly name: string;
  readonly run: string;
  readonly cwd?: string;
  readonly also?: readonly string[];
  readonly when?: Check["when"];
}

interface Source {
  readonly ecosystem: Ecosystem;
  readonly manifests: readonly string[];
  propose(kind: CheckKind, cwd: string, files: ProjectFiles): Candidate[];
}

/** A task runner's candidate has no ecosystem. */
type Found = Candidate & { readonly ecosystem?: Ecosystem };

const SOURCES: readonly Source[] = [
  { ecosystem: "node", manifests: ["package.json"], propose: proposeForNode },
  {
    ecosystem: "python",
    manifests: ["pyproject.toml", "setup.cfg", "setup.py", "pytest.ini", "tox.ini", "requirements.txt"],
    propose: proposeForPython,
  },
  { ecosystem: "go", manifests: ["go.mod"], propose: proposeForGo },
  { ecosystem: "rust", manifests: ["Cargo.toml"], propose: proposeForRust },
];

const NOT_THE_PRODUCT =
  /^([._].*|node_modules|vendor|third[_-]?party|external|docs?|examples?|samples?|demos?|templates?|fixtures?|testdata|bench\w*|fuzz|dist|build|target|venv|tmp)$/i;

/** The checks that a project's own files suggest. As far as those tell, all are safe with nobody watching. */
export function proposeChecks(files: ProjectFiles): ProposedCheck[] {
  const state = snapshot(files);
  const found = KINDS.flatMap((kind) =>
    candidatesFor(kind, state).map((each) => ({ ...each, kind, when: whenFor(kind, each, state) })),
  );
  const checks = withoutRepeats([...typesOfBuilds(found, state), ...found], state);
  return KINDS.flatMap((kind) =>
    withNames(
      kind,
      checks.filter((check) => check.kind === kind),
    ),
  );
}

/** Types and tests are worth a build at a stop. Lint is not. */
function whenFor(kind: CheckKind, candidate: Candidate, files: ProjectFiles): "push" | undefined {
  return kind === "build" || (kind === "lint" && builds(candidate, files)) ? "push" : undefined;
}

/** Checks of the types that only a build would check, now that it waits for the push. */
function typesOfBuilds(found: readonly (Found & TimedCandidate)[], files: ProjectFiles): (Found & TimedCandidate)[] {
  const atStop = found.filter(({ when }) => !when);
  const compiling = atStop.flatMap((check) => provingSteps(check, files)).filter(isCompiler);
  const typed = atStop.filter(({ kind, ecosystem = "node" }) => kind === "types" && ecosystem === "node");
  const isTyped = (folder: string) =>
    compiling.some(({ cwd }) => cwd === folder) || typed.some(({ cwd }) => cwd === "" || cwd === folder);

  return found
    .filter(({ kind }) => kind === "build")
    .flatMap((build) => typeChecksIn(trace(build, files).steps, files))
    .filter(({ cwd }, index, all) => !isTyped(cwd) && all.findIndex((each) => each.cwd === cwd) === index)
    .map((check) => ({ ...check, kind: "types", ecosystem: "node" }));
}

function candidatesFor(kind: CheckKind, files: ProjectFiles): Found[] {
  const projects = SOURCES.flatMap((source) => foldersWith(source.manifests, files).map((cwd) => ({ source, cwd })));
  const tasks: { candidate: Candidate; steps: readonly TracedCall[] }[] = [];
  const isWrapped = (cwd: string, ecosystem?: Ecosystem) =>
    tasks.some(({ candidate, steps }) => wraps(candidate, steps, cwd, ecosystem));

  for (const cwd of unique(["", ...projects.map((project) => project.cwd)])) {
    const [candidate] = isWrapped(cwd) ? [] : runnerTask(kind, cwd, files);
    if (candidate) tasks.push({ candidate, steps: trace(candidate, files).steps });
  }

  const direct = projects
    .filter(({ source, cwd }) => !isWrapped(cwd, source.ecosystem))
    .flatMap(({ source, cwd }) =>
      source.propose(kind, cwd, files).map((each) => ({ ...each, ecosystem: source.ecosystem })),
    );

  // A package's script may itself run another ecosystem's tool.
  const scripts = direct.filter(({ ecosystem }) => ecosystem === "node").flatMap((each) => trace(each, files).steps);
  const needed = direct.filter(({ cwd, ecosystem }) => ecosystem === "node" || !reaches(scripts, cwd, ecosystem));
  return [...tasks.map(({ candidate }) => candidate), ...needed];
}

/** The root if it has one of these files, and otherwise the folders just below it that do. */
export function foldersWith(manifests: readonly string[], files: ProjectFiles): string[] {
  const has = (folder: string) => manifests.some((name) => files.list(folder).includes(name));
  return has("")
    ? [""]
    : files
        .list("")
        .filter((name) => !NOT_THE_PRODUCT.test(name) && has(name))
        .sort();
}

function runnerTask(kind: CheckKind, cwd: string, files: ProjectFiles): Candidate[] {
  const candidates = RUNNERS.flatMap(({ command, open }) => {
    const book = open(files, cwd);
    const isOwn = (name: string) => {
      const task = book.task(name);
      const [definition] = task?.definitions ?? [];
      const here = cwd === "" || definition?.file.startsWith(`${cwd}/`);
      return definition && here && !task?.hidden && !/%/.test(definition.name ?? "");
    };
    return TASK_NAMES[kind].filter(isOwn).map((name) => ({ run: [...command, name].join(" "), cwd }));
  });
  return firstVetted(candidates, files);
}

function ecosystemOf({ argv }: TracedCall): Ecosystem | undefined {
  return toolOf(argv)?.ecosystem ?? (argv[0] === "npm" && argv[1] === "run" ? "node" : undefined);
}

function reaches(steps: readonly TracedCall[], folder: string, ecosystem?: Ecosystem): boolean {
  const inside = (path: string) => folder === "" || isWithin(path, folder);
  return steps.some(
    (step) =>
      (ecosystem === undefined || ecosystemOf(step) === ecosystem) &&
      (inside(step.cwd) || step.argv.some((arg) => inside(arg.replace(/^(--\S+=)?(\.\/)?/, "")))),
  );
}

/** A task that starts no tool we know is taken to stand for its whole folder. */
function wraps(task: Candidate, steps: readonly TracedCall[], folder: string, ecosystem?: Ecosystem): boolean {
  if (task.cwd !== "" && task.cwd !== folder) return false;
  return reaches(steps, folder, ecosystem) || (task.cwd === folder && !steps.some(ecosystemOf));
}

function withNames(kind: CheckKind, found: readonly (Found & TimedCandidate)[]): ProposedCheck[] {
  const taken = new Set<string>();
  return found.map(({ run, cwd, also = [], ecosystem, when }) => {
    const label = cwd === "" ? ecosystem : nameOf(cwd).replace(/[^\w.-]+/g, "-");
    const base = found.length === 1 || label === undefined ? kind : `${kind}:${label}`;

    let name = base;
    for (let count = 2; taken.has(name); count++) name = `${base}-${count}`;
    taken.add(name);
    return { name, run, ...(cwd === "" ? {} : { cwd }), ...(also.length === 0 ? {} : { also }), ...(when && { when }) };
  });
}
