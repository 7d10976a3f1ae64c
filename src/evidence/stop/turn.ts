import { dirname, resolve } from "node:path";
import { isWithin } from "../../basis/paths.ts";
import type { Tree } from "../../basis/tree.ts";
import type { NamedCheck } from "../../config/trust.ts";
import { backgroundWritesIn } from "../../tree/background-writes.ts";
import { changesSince } from "../../tree/changes.ts";
import { filesOnDisk, keepTexts } from "../../tree/content.ts";
import { coverageOf } from "../../tree/patterns.ts";
import type { Repo } from "../../tree/repo.ts";
import { latestScan, type Scan } from "../../tree/scan.ts";
import { touchedAfter } from "../../tree/touched.ts";
import { statOf } from "../../workspace/files.ts";
import { lagOf } from "../../workspace/stamps.ts";
import { besidesInputs } from "../checks/behind.ts";
import { isCode } from "../checks/own-files.ts";
import { hasVerdict } from "../checks/receipt.ts";
import type { Judge } from "../checks/standing.ts";
import { definitionsOf } from "../findings/findings.ts";
import { pastOf } from "../findings/past.ts";
import { filesBehind } from "../project/behind.ts";
import { mayDeclareTests, servesTests } from "../test-source/paths.ts";
import { follow, headOf, type Start } from "./start.ts";
import { type SessionName, type SessionWork, type TurnWrites, updateWork, WORK_FOLDER, workOf } from "./work.ts";

const KEPT_SESSIONS = 100;
const MAX_DIRTY = 5000;
/** A prompt waits while they are kept. */
const MAX_KEPT_CODE = 200;

/** Notes the files as a turn finds them. The work starts anew if a person has moved HEAD, as by committing it. */
export function beginTurn(repo: Repo, name: SessionName, startedAt: number, first: boolean): void {
  const { evidenceStore, config } = repo;
  const work = workOf(evidenceStore, name);
  const head = headOf(repo);
  const anew = first || !work.start || work.head !== head;
  const start = { at: startedAt, commit: head, definitions: definitionsOf(config.checks) };
  // If time runs out below, this much is known.
  if (anew) updateWork(evidenceStore, name, { head, start });

  const present = latestScan(repo);
  const files = filesOnDisk(repo.worktree.root);
  const coverage = config.checks
    .filter(({ when }) => when !== "manual")
    .map((check) => coverageOf(check, filesBehind(check, files)));
  updateWork(evidenceStore, name, { turn: { startedAt, tree: present.tree, config: config.key, coverage } });
  if (!anew) return;

  const dirty = changesSince(repo, head, present);
  const isCompared = (path: string) =>
    mayDeclareTests(path) || servesTests(path) || coverage.some(({ behind }) => behind.includes(path));
  const compared = dirty.filter(([path]) => isCompared(path));
  const code = dirty.filter(([path]) => !isCompared(path) && isCode(path)).slice(0, MAX_KEPT_CODE);
  keepTexts(
    repo,
    [...compared, ...code].map(([path, , hash]) => [path, hash]),
  );
  updateWork(evidenceStore, name, {
    start: { ...start, tree: present.tree, dirty: dirty.length > MAX_DIRTY ? compared : dirty },
  });
  evidenceStore.remove(...evidenceStore.latest(WORK_FOLDER).slice(KEPT_SESSIONS));
}

export function startOf(repo: Repo, work: SessionWork, writes: TurnWrites): Start {
  // Git dates a commit in whole seconds, and one from the second in which the session began is from before it.
  const nextSecond = Math.ceil(writes.sessionStartedAt / 1000) * 1000;
  return follow(repo, work.start ?? { at: nextSecond });
}

/** The files as the turn found them. If nobody looked then, as the work found them. */
export function treeBefore(repo: Repo, work: SessionWork, writes: TurnWrites, present: Scan): Tree {
  return work.turn?.startedAt === writes.startedAt
    ? work.turn.tree
    : pastOf(repo, startOf(repo, work, writes), present).tree;
}

/** The files on which a check rests that the turn's own calls changed. */
export function changedInTurn(
  repo: Repo,
  judge: Judge,
  present: Scan,
  turn: { readonly writes: TurnWrites; readonly before: Tree },
): (check: NamedCheck) => string[] {
  const { root } = repo.worktree;
  const { writes, before } = turn;
  const named = new Set(writes.files);
  const isNamed = (file: string) => named.has(file) || writes.folders.some((folder) => isWithin(file, folder));
  const isByCheck = backgroundWritesIn(root);
  const isDuringCall = (time: number) =>
    writes.spans.some(([from, to]) => time + lagOf(time) >= from && time <= to + 1);

  function isOwn(path: string): boolean {
    const file = `${root}/${path}`;
    if (isNamed(file)) return true;

    const time = present.timeOf(path);
    if (time !== undefined && isByCheck(file, time)) return false;
    if (time !== undefined) return isDuringCall(time) || isDuringCall(statOf(file)?.mtimeMs ?? 0);

    // A deletion leaves only its folder's time, which the turn's own new files move too.
    let folder = dirname(file);
    while (!statOf(folder)) folder = dirname(folder);
    const isMovedByTurn = writes.spans.length > 0 && writes.files.some((each) => dirname(each) === folder);
    return isMovedByTurn || isDuringCall(statOf(folder)?.ctimeMs ?? 0);
  }

  /** Only a receipt says what a check uses. */
  function usedAndChanged(check: NamedCheck): string[] {
    if (writes.spans.length + writes.files.length + writes.folders.length === 0) return [];

    const receipts = judge.receiptsOf(check).filter(hasVerdict);
    const receipt = receipts.find(({ startedAt }) => startedAt < writes.startedAt) ?? receipts[0];
    const changes = receipt ? judge.usedSince(check, receipt) : [];
    return changes.flatMap(({ name, at }) => {
      const file = resolve(root, name);
      return isNamed(file) || (at !== undefined && isDuringCall(at) && !isByCheck(file, at)) ? name : [];
    });
  }

  return (check) => {
    const freshness = judge.compareFor(check, besidesInputs(repo, check), before, present.tree);
    if (freshness.status === "current") return usedAndChanged(check);

    const own = (freshness.status === "stale" ? freshness.files : touchedAfter(present, writes.startedAt)).filter(
      isOwn,
    );
    return own.length > 0 ? own : usedAndChanged(check);
  };
}
