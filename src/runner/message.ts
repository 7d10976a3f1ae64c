/** The message of a task's commit: what changed and why, in the style of the repository's latest commits. */

import { AUDITOR } from "../tasks/contract.ts";
import type { Task } from "../tasks/task.ts";
import { plain, withoutControls } from "../text/plain.ts";
import { redact } from "../text/secrets.ts";
import { folderOf } from "../tree/paths.ts";
import { git } from "../workspace/git.ts";
import type { Run } from "./context.ts";
import { trailerOf } from "./git.ts";

const WIDTH = 72;
const MAX_PARAGRAPH = 1200;
const TYPED = /^(feat|fix|docs|style|refactor|perf|tests?|build|ci|chore|revert)(\([^)]*\))?!?: /;
const PREFIXED = /^[\w./,-]+: /;
const TYPES: readonly (readonly [type: string, title: RegExp])[] = [
  ["docs", /\b(docs?|document\w*|readme)\b/i],
  ["fix", /\b(fix\w*|mend|repair|correct|bug|crash\w*|fail\w*|wrong|broken|error)\b/i],
  ["refactor", /\b(refactor|rename|tidy|simplify|move|extract|clean)\b/i],
  ["perf", /\b(speed|faster|quicker|optimi[sz]e)\b/i],
];

/** A writing agent may give its own under `commit` in its report, as after a hook has refused ours. */
export function messageFor({ task, repo, files }: Run): string {
  const writers = task.contract.stages.filter(({ access, role }) => access === "write" && role !== AUDITOR);
  const reports = writers.map(({ name }) => task.results.get(name)?.report).filter((report) => report !== undefined);
  const own = reports.map(({ commit }) => commit).findLast((text) => typeof text === "string" && text.trim() !== "");

  const subjects = git(repo.worktree.root, ["log", "--no-merges", "-30", "--format=%s", task.base, "--"]).split("\n");
  const parts =
    typeof own === "string"
      ? [own.trim().slice(0, 4 * MAX_PARAGRAPH)]
      : [subjectFor(task, subjects, files.latest.changed), ...bodyOf(task, reports[0]?.summary)];
  return `${withoutControls(redact([...parts, trailerOf(task)].join("\n\n")))}\n`;
}

function subjectFor({ request, contract }: Task, subjects: readonly string[], changed: readonly string[]): string {
  const isUsual = (pattern: RegExp, among = subjects) =>
    among.filter((each) => pattern.test(each)).length * 2 > among.length;
  const title = plain(redact(request.title), 200).replace(/\.$/, "");
  if (TYPED.test(title)) return plain(title, WIDTH);

  const type =
    TYPES.find(([, pattern]) => pattern.test(title))?.[0] ??
    (contract.name === "fix" && !/^add/i.test(title) ? "fix" : "feat");
  const [folder = "", ...others] = new Set(changed.map(folderOf));
  const area = others.length === 0 && folder !== "" ? folder.replace(/^(src|lib|pkg|packages|internal)\//, "") : "all";
  const prefix = isUsual(TYPED) ? `${type}: ` : isUsual(PREFIXED) && !PREFIXED.test(title) ? `${area}: ` : "";

  // A name such as `parseUrl` or `API` keeps its letters.
  const texts = subjects.map((each) => each.replace(TYPED, "").replace(PREFIXED, ""));
  const isSmall = prefix !== "" && isUsual(/^[a-z]/, texts);
  return plain(prefix + title.replace(/^[A-Z](?=[a-z]+\b)/, (first) => (isSmall ? first.toLowerCase() : first)), WIDTH);
}

function bodyOf({ request, loop }: Task, summary: string | undefined): string[] {
  const why = request.goal.split(/\n\s*\n/)[0] ?? "";
  const isCut = request.title.length > WIDTH - 10;
  const paragraphs = [
    why.trim() === request.title && !isCut ? "" : why,
    loop.features.length > 0 ? "" : (summary ?? ""),
  ];
  const features = loop.features
    .filter(({ id }) => loop.marks.has(id))
    .map(({ description }) => wrap(`- ${description}`));
  return [...paragraphs.map(wrap), features.join("\n")].filter(Boolean);
}

function wrap(text: string): string {
  const line = plain(redact(text), MAX_PARAGRAPH).replace(/\s+/g, " ").trim();
  return (line.match(new RegExp(`\\S.{0,${WIDTH - 1}}(?= |$)|\\S+`, "g")) ?? []).join("\n");
}
