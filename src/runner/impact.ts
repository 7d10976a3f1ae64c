/** What a task's design and its diff reach, by the knowledge tree. */
import { basename, dirname, join } from "node:path";
import * as z from "zod";
import { impactOf } from "../knowledge/impact.ts";
import { KNOWLEDGE_FILE } from "../knowledge/root.ts";
import { sliceText } from "../knowledge/slice-text.ts";
import { AUDITOR, type Stage } from "../tasks/contract.ts";
import type { AgentReport, Impact, StageFault } from "../tasks/events.ts";
import { messageOf } from "../text/errors.ts";
import { counted } from "../text/numbers.ts";
import { listOf, plain } from "../text/plain.ts";
import { selectorOf } from "../tree/patterns.ts";
import { statOf } from "../workspace/files.ts";
import type { Run } from "./context.ts";

const SLICE_TOKENS = 2000;

const paths = z.array(z.string()).catch([]);

/** An item can go on in words after its path. A path has a space only where it is in code quotes, or the files say so. */
function pathsIn(root: string, items: unknown): string[] {
  return paths.parse(items).map((item) => {
    const words = item.trim().split(" ");
    const starts = words.map((_, index) =>
      words
        .slice(0, words.length - index)
        .join(" ")
        .replace(/[:,;]$/, ""),
    );
    const isThere = (start: string) => statOf(join(root, start.replace(/:\d+$/, ""))) !== undefined;
    const isNew = (start: string) =>
      dirname(start).includes(" ") && !basename(start).includes(" ") && isThere(dirname(start));
    return /^`([^`]+)`/.exec(item)?.[1] ?? starts.find(isThere) ?? starts.find(isNew) ?? starts.at(-1) ?? "";
  });
}

/** The files and folders that a design's report says will change. */
export function boundaryIn({ repo }: Run, report: AgentReport | undefined): string[] {
  return pathsIn(repo.worktree.root, report?.boundary).flatMap((path) => path.replace(/:.*/, "") || []);
}

/** An auditor gets the slice of the diff, and any other that of the files that the request and the reports so far name. */
export async function sliceFor(run: Run, stage: Stage): Promise<string> {
  const { task, repo } = run;
  const reports = [...task.milestones.keys()].map((name) => task.results.get(name)?.report);
  const named = [task.request.files, ...reports.map((report) => report?.files)].flatMap((items) =>
    pathsIn(repo.worktree.root, items).map((path) => path.replace(/(:\d+)-\d+$/, "$1")),
  );
  const target =
    stage.role === AUDITOR
      ? { diffFrom: task.base }
      : { paths: [...named, ...reports.flatMap((report) => boundaryIn(run, report))] };
  if ("paths" in target && target.paths?.length === 0) return "";

  // The agent can do without it.
  return sliceText(repo, target, { budget: SLICE_TOKENS }).catch((error) => `None: ${plain(messageOf(error), 300)}`);
}

/** The cause is in the worktree, where the agent or a person may have put it. */
function untraceable(error: unknown): { fault: StageFault } {
  const cause = `the impact cannot be traced: ${messageOf(error)}`;
  return { fault: { type: "environment", cause, lasting: true, guessed: true } };
}

/** Of the boundary that a stage's report draws, if it draws one. */
export async function designedImpact(run: Run, stage: Stage): Promise<{ impact?: Impact } | { fault: StageFault }> {
  const { task, repo } = run;
  const boundary =
    stage.access === "read" && stage.role !== AUDITOR ? boundaryIn(run, task.results.get(stage.name)?.report) : [];
  if (boundary.length === 0) return {};

  return impactOf(repo, { paths: boundary }).then(
    ({ contracts, useCases }) => ({ impact: { boundary, contracts, useCases } }),
    untraceable,
  );
}

/** What the boundary has come to reach through the work inside it counts as designed, too. */
export async function compareImpact(run: Run): Promise<{ evidence: string[] } | { fault: StageFault }> {
  const { task, repo, files } = run;
  const designs = [...task.milestones.values()].flatMap(({ impact }) => impact ?? []);
  const boundary = designs.flatMap((design) => design.boundary);
  if (boundary.length === 0) return { fault: { type: "design", cause: 'no report has drawn a "boundary"' } };

  try {
    const diff = await impactOf(repo, { diffFrom: task.base });
    const designed = [...designs, await impactOf(repo, { paths: boundary })];
    const beyond = (key: "contracts" | "useCases") =>
      diff[key].filter((name) => !designed.some((each) => each[key].includes(name)));
    const isInside = selectorOf(boundary);
    const altered = files.latest.changed.filter(
      (path) => !isInside(path) && (diff.contracts.includes(path) || path === KNOWLEDGE_FILE),
    );
    const excesses = Object.entries({
      "changes the contracts": altered,
      "reaches the contracts": beyond("contracts").filter((path) => !altered.includes(path) && !isInside(path)),
      "reaches the use cases": beyond("useCases"),
    }).flatMap(([how, names]) => (names.length > 0 ? `${how} ${listOf(names, 10)}` : []));

    if (excesses.length > 0)
      return { fault: { type: "design", cause: `beyond the design's boundary, the diff ${excesses.join(", and ")}` } };
    const reach = `${counted(diff.contracts.length, "contract")} and ${counted(diff.useCases.length, "use case")}`;
    return { evidence: [`the diff reaches ${reach}, and none beyond the design's boundary`] };
  } catch (error) {
    return untraceable(error);
  }
}
