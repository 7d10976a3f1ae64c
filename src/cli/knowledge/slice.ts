import { startFor } from "../../evidence/stop/start.ts";
import type { OnProgress } from "../../knowledge/index/open.ts";
import { ask, type Question } from "../../knowledge/slice/ask.ts";
import { repoOf } from "../../session/open-repo.ts";
import type { Repo } from "../../tree/repo.ts";
import { gitOf } from "../../workspace/git-queries.ts";
import { invocation } from "../terminal/invocation.ts";
import { currentWorktree, type Report } from "../terminal/report.ts";

export interface SliceOptions extends Pick<Question, "depth" | "budget"> {
  readonly diff?: boolean;
  readonly base?: string;
}

export async function slice(target: string | undefined, { diff, base, depth, budget }: SliceOptions): Promise<Report> {
  const isDiff = diff === true || base !== undefined;
  if (isDiff && target !== undefined) throw new Error("Give a symbol or a place, or --diff, but not both.");
  if (!isDiff && !target?.trim()) throw new Error("Say what to slice: a symbol, FILE:LINE or --diff.");

  const repo = repoOf(currentWorktree());
  const about = target ? { written: target.trim(), cwd: process.cwd() } : { diffFrom: commitFor(repo, base) };
  const { slice, lines, suggestions } = await ask(repo, { about, depth, budget }, progressOfIndex());
  return { data: { ...slice, suggestions }, lines, exitCode: suggestions ? 1 : 0 };
}

function commitFor(repo: Repo, base: string | undefined): string | undefined {
  return (base === undefined ? gitOf(repo.worktree, repo.deadline).head() : startFor(repo, base, undefined)).commit;
}

const QUIET_MS = 1000;
const REDRAW_MS = 100;
/** Where nothing can be redrawn, a line comes this often. */
const REPEAT_MS = 5000;

function progressOfIndex(): OnProgress {
  const { stderr } = invocation();
  let nextAt = Date.now() + QUIET_MS;

  return (done, total) => {
    if (done === total && stderr.isTTY) stderr.write("\r\u001b[K");
    if (done === total || Date.now() < nextAt) return;

    nextAt = Date.now() + (stderr.isTTY ? REDRAW_MS : REPEAT_MS);
    const line = `Indexing: ${done} of ${total} files`;
    stderr.write(stderr.isTTY ? `\r${line}` : `${line}\n`);
  };
}
