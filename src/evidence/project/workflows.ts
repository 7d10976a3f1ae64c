import type { ProjectFiles } from "../../tree/content.ts";
import { at, entriesOf, itemsOf, readData, textAt, textsOf } from "./data.ts";
import { locate, nameOf } from "./files.ts";

export interface CiStep {
  readonly file: string;
  /** What its workflow, its job and the step itself are called. */
  readonly titles: readonly string[];
  readonly cwd: string;
  readonly run?: string;
  /** An action, without its version. */
  readonly uses?: string;
}

const GITHUB = ".github/workflows";
const GITLAB = ".gitlab-ci.yml";
const CIRCLE = ".circleci/config.yml";

export function ciSteps(files: ProjectFiles): CiStep[] {
  const workflows = files.list(GITHUB).filter((name) => /\.ya?ml$/.test(name));
  return [
    ...workflows.sort().flatMap((name) => githubSteps(`${GITHUB}/${name}`, files)),
    ...gitlabSteps(files),
    ...circleSteps(files),
  ];
}

function folderFrom(...choices: (string | undefined)[]): string {
  const chosen = choices.find((choice) => choice !== undefined) ?? ".";
  return locate("", chosen.replace(/^~\/[^/]+\/?/, "./")) ?? "";
}

function githubSteps(file: string, files: ProjectFiles): CiStep[] {
  const workflow = readData(files, file);
  const folderOf = (owner: unknown) => textAt(owner, "defaults", "run", "working-directory");

  return entriesOf(at(workflow, "jobs")).flatMap(([id, job]) =>
    itemsOf(at(job, "steps")).map((step) => {
      const uses = textAt(step, "uses")?.replace(/@.*/, "");
      const cwd =
        uses === undefined
          ? folderFrom(textAt(step, "working-directory"), folderOf(job), folderOf(workflow))
          : folderFrom(textAt(step, "with", "working-directory"));
      const isShell = !/^(python|node|ruby|perl)/.test(textAt(step, "shell") ?? "");
      const titles = textsOf([nameOf(file), id, at(step, "name")]);
      return { file, titles, cwd, uses, run: isShell ? textAt(step, "run") : undefined };
    }),
  );
}

/** A job's lines share one shell. Hidden jobs count, as others extend them. */
function gitlabSteps(files: ProjectFiles): CiStep[] {
  const local = itemsOf(at(readData(files, GITLAB), "include"))
    .flatMap((include) => textsOf(at(include, "local") ?? include))
    .flatMap((path) => locate("", path.replace(/^\//, "")) || []);

  return [GITLAB, ...local].flatMap((file) =>
    entriesOf(readData(files, file)).map(([id, job]) => {
      const moves = textsOf(at(job, "before_script")).filter((line) => line.startsWith("cd "));
      const run = [...moves, ...textsOf(at(job, "script"))].join("\n");
      return { file, titles: textsOf([id, at(job, "stage")]), cwd: "", run };
    }),
  );
}

function circleSteps(files: ProjectFiles): CiStep[] {
  const config = readData(files, CIRCLE);
  const stepsOf = (owner: unknown): unknown[] =>
    itemsOf(at(owner, "steps")).flatMap((step) => [step, ...stepsOf(at(step, "when") ?? at(step, "unless"))]);

  return [...entriesOf(at(config, "jobs")), ...entriesOf(at(config, "commands"))].flatMap(([id, job]) =>
    stepsOf(job).map((step) => ({
      file: CIRCLE,
      titles: textsOf([id, at(step, "run", "name")]),
      cwd: folderFrom(textAt(step, "run", "working_directory"), textAt(job, "working_directory")),
      run: textAt(step, "run") ?? textAt(step, "run", "command"),
    })),
  );
}
