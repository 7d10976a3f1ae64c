import { shellQuote } from "../../shell/quote.ts";
import type { ProjectFiles } from "../../tree/content.ts";
import { callsOf, type ProgramCall } from "./calls.ts";
import { covers } from "./coverage.ts";
import { type Command, snapshot } from "./files.ts";
import { ships } from "./hazards.ts";
import { reachable } from "./steps.ts";
import { toolOf } from "./tools.ts";
import { type TracedCall, trace, traceCalls } from "./trace.ts";
import { type CiStep, ciSteps } from "./workflows.ts";

/** Actions that verify, with the command that each stands for. */
const ACTIONS = new Map([
  ["golangci/golangci-lint-action", "golangci-lint run"],
  ["astral-sh/ruff-action", "ruff check"],
  ["chartboost/ruff-action", "ruff check"],
  ["jakebailey/pyright-action", "pyright"],
  ["psf/black", "black --check ."],
  ["pre-commit/action", "pre-commit run --all-files"],
  ["dominikh/staticcheck-action", "staticcheck ./..."],
  ["actions-rs/clippy-check", "cargo clippy"],
  ["embarkstudios/cargo-deny-action", "cargo deny check"],
  ["ludeeus/action-shellcheck", "shellcheck"],
  ["crate-ci/typos", "typos"],
  ["cypress-io/github-action", "cypress run"],
]);

const word = (words: string) => new RegExp(`(?<![a-z])(${words})(?![a-z])`, "i");
const VERIFYING = word("(unit|run)?tests?|lint|(type)?checks?|types|build|verify|validate|vet|e2e|ci|coverage");
const PREPARING = word("install|setup|bootstrap|deps|prepare|clean|download|upload|fix");
const SHIPPING = word("deploy(ment)?|publish|release|pages|cd");

/** The templates of GitHub and CircleCI, which are not shell. */
const TEMPLATE = /\$\{\{.*?\}\}|<< ?(parameters|pipeline)\.[\w.-]+ ?>>/g;

/** The verifying commands in CI that no check covers, directly or through the tasks behind it. Each is named once. */
export function uncoveredByChecks(
  files: ProjectFiles,
  checks: readonly Command[],
): { file: string; command: string }[] {
  const state = snapshot(files);
  const checked = checks.flatMap((check) => trace(check, state).steps);
  const isCovered = (step: TracedCall) => checked.some((each) => covers(each, step));

  const found = new Map<string, { file: string; command: string }>();
  for (const ciStep of ciSteps(state).filter(({ titles }) => !titles.some(isAboutShipping))) {
    for (const { call, command } of commandsOf(ciStep)) {
      const { first, steps } = traceCalls([call], state);
      if (found.has(command) || steps.some(ships) || !hasGap(first, isCovered)) continue;

      found.set(command, { file: ciStep.file, command });
    }
  }
  return [...found.values()];
}

function isAboutShipping(title: string): boolean {
  return SHIPPING.test(title) && !VERIFYING.test(title);
}

function commandsOf({ run = "", uses, cwd }: CiStep): { call: ProgramCall; command: string }[] {
  if (uses !== undefined) {
    const line = ACTIONS.get(uses.toLowerCase());
    return line ? [{ call: { argv: line.split(" "), cwd }, command: uses }] : [];
  }

  const shell = run.replace(TEMPLATE, (template) => "$".padEnd(template.length, "_"));
  return callsOf({ run: shell, cwd }).map((call) => {
    const written = run.slice(...(call.span ?? [])).replace(/ *\\\n\s*/g, " ");
    return { call, command: call.cwd === "" ? written : `cd ${shellQuote(call.cwd)} && ${written}` };
  });
}

/** Whether something that verifies is reached without passing a step that is covered. */
function hasGap(first: readonly TracedCall[], isCovered: (step: TracedCall) => boolean): boolean {
  const reached = reachable(first, (step) => !isCovered(step) && !PREPARING.test(step.task ?? ""));
  const verifiesItself = (step: TracedCall) => toolOf(step.argv) || !reachable(step.next, () => true).some(verifies);
  return reached.some((step) => verifies(step) && verifiesItself(step));
}

function verifies({ argv, task = "" }: TracedCall): boolean {
  return toolOf(argv) !== undefined || VERIFYING.test(task);
}
