/** A failure that the base had, and that the task is not for, costs no attempt. A person sees it before the delivery. */
import { basename } from "node:path";
import type { Receipt } from "../../evidence/checks/receipt.ts";
import { runsTests } from "../../evidence/checks/runs-tests.ts";
import type { Standing } from "../../evidence/checks/standing.ts";
import { judge } from "../../evidence/checks/standing.ts";
import { hasTestName } from "../../evidence/test-source/paths.ts";
import type { BaseFailure } from "../../tasks/events.ts";
import { loopOf } from "../../tasks/features.ts";
import type { Task } from "../../tasks/task.ts";
import { listOf } from "../../text/plain.ts";
import type { Run } from "../context.ts";

const ABOUT_FAILURES =
  /\b(fail\w*|red|green|broken|flaky)\b.{0,30}\b(tests?|checks?|suite|ci|build)\b|\b(tests?|checks?|suite|ci|build)\b.{0,30}\b(fail\w*|pass\w*|red|green|broken)\b|\b(fix|mend|repair)( \w+)? (tests?|ci|build)\b/i;

/** Without the words that all test files have. */
const subjectOf = (path: string) =>
  basename(path)
    .replace(/^test_|[._-](test|spec)(?=\.)/, "")
    .replace(/\.\w+$/, "");

export function isLeftFromBase(
  { task, files }: Pick<Run, "task" | "files">,
  { check, status, receipt }: Standing,
): boolean {
  const base = task.vetted?.failures.find((each) => each.check === check.name);
  if (!base || status !== "failed" || receipt?.outcome !== "failed" || receipt.part) return false;
  // A feature's mark needs a pass.
  if (loopOf(task.contract).length > 0 || !failsAlike(receipt, base)) return false;
  if (base.failing.length === 0 && runsTests(check)) return false;
  return !isWhatItIsFor(task, files.latest.changed, check.name, receipt.tests?.failing ?? [], receipt.excerpt);
}

/** The base's failing tests that the task is not for. A part need not stop at those. */
export function testsLeftFromBase({ task, files }: Pick<Run, "task" | "files">, check: string): readonly string[] {
  const { failing = [] } = task.vetted?.failures.find((each) => each.check === check) ?? {};
  return isWhatItIsFor(task, files.latest.changed, check, failing, "") ? [] : failing;
}

function failsAlike({ tests, gist, errors }: Receipt, base: BaseFailure): boolean {
  if (!tests?.failing.length) return gist === base.gist;

  const areOld = tests.failed <= base.failed && tests.failing.every((name) => base.failing.includes(name));
  return areOld && errors.every((error) => base.errors.includes(error));
}

/** By a criterion, by the words of the request or of a person, or as the task changes the very code that fails. */
function isWhatItIsFor(
  { request, words }: Task,
  changed: readonly string[],
  check: string,
  names: readonly string[],
  excerpt: string,
): boolean {
  if (request.criteria.some(({ checks }) => checks.includes(check))) return true;

  const said = [request.title, request.goal, ...request.criteria.map(({ text }) => text), ...words].join("\n");
  const titles = names.map(
    (name) =>
      name
        .split(/ > | › |::/)
        .at(-1)
        ?.replace(/\[.*/s, "") ?? name,
  );
  const printed: string[] = [...names, excerpt].join(" ").match(/[\w.-]+\.\w+/g) ?? [];
  const subjects = (names.length > 0 ? printed.filter(hasTestName) : printed).map(subjectOf);
  const saidWords = new Set(said.toLowerCase().match(/[\w-]+/g));

  return (
    ABOUT_FAILURES.test(said) ||
    (names.length === 0 && saidWords.has(check.toLowerCase())) ||
    titles.some((title) => said.includes(title)) ||
    subjects.some((subject) => saidWords.has(subject.toLowerCase())) ||
    changed.some((path) => printed.includes(basename(path)) || subjects.includes(subjectOf(path)))
  );
}

export function redConcerns(run: Run): string[] {
  const { task, repo, files } = run;
  if (!task.vetted?.failures.length) return [];

  const standings = repo.config.checks.map(judge(repo, files.latest.present).standingOf);
  return standings
    .filter((standing) => isLeftFromBase(run, standing))
    .map(({ check, receipt }) => {
      const names = receipt?.tests?.failing ?? [];
      return `The check ${check.name} fails, as it did on the base${names.length > 0 ? `: ${listOf(names, 10)}` : ""}`;
    });
}
