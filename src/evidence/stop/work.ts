import { digest } from "../../basis/digest.ts";
import type { Tree } from "../../basis/tree.ts";
import type { EvidenceStore } from "../../store/evidence-store.ts";
import { type Coverage, coveredBy } from "../../tree/coverage.ts";
import type { Start } from "./start.ts";

export interface SessionName {
  readonly host: string;
  readonly session: string;
}

/** What the stop guard keeps of one session in one worktree. */
export interface SessionWork {
  readonly version: 1;
  readonly start?: Start;
  /** Where HEAD was when the session last began or ended a turn that we looked at. */
  readonly head?: string;
  /** The files as the latest turn found them, and what each check then rested on. */
  readonly turn?: {
    readonly startedAt: number;
    readonly tree: Tree;
    readonly config: string;
    readonly coverage: readonly Coverage[];
  };
  /** What the agent has been sent back for since the user last spoke. */
  readonly returns?: {
    readonly promptAt: number;
    readonly reasons: readonly (readonly string[])[];
    readonly tests?: readonly string[];
    readonly receipts?: readonly string[];
  };
  /** The checks that its work has touched and that had not passed at its latest stop, with the time of that. */
  readonly unproven?: { readonly at: number; readonly checks: readonly string[] };
  /** The failures that it was not sent back for, since it had asked the user a question. */
  readonly untold?: readonly { readonly check: string; readonly earlier?: "same" | "different" }[];
  /** By failure, what a run on the starting files showed, if anything. */
  readonly ages?: readonly (readonly [key: string, earlier: "same" | "different" | null])[];
  /** Digests of the findings that the person is to hear of only once. */
  readonly told?: readonly string[];
  /** Of the uncommitted files that it was told of at its latest push. */
  readonly unpushed?: string;
  /** The key of the latest config of which the user was told that it is untrusted or broken. */
  readonly toldOf?: string;
}

/** What a turn's calls, and those of its subagents, may have written. Paths are absolute. */
export interface TurnWrites {
  readonly startedAt: number;
  readonly promptAt: number;
  readonly sessionStartedAt: number;
  readonly files: readonly string[];
  readonly folders: readonly string[];
  /** When calls ran that could write anywhere. */
  readonly spans: readonly (readonly [from: number, to: number])[];
  /** When the latest of all these calls began. */
  readonly lastCallAt: number;
}

export const WORK_FOLDER = "sessions";

const fileOf = ({ host, session }: SessionName) => `${WORK_FOLDER}/${digest(`${host} ${session}`)}.json`;

export function workOf(evidenceStore: EvidenceStore, name: SessionName): SessionWork {
  return evidenceStore.readRecord<SessionWork>(fileOf(name), 1) ?? { version: 1 };
}

/** Returns whether it could be kept. */
export function updateWork(evidenceStore: EvidenceStore, name: SessionName, fields: Partial<SessionWork>): boolean {
  return evidenceStore.writeRecord(fileOf(name), { ...workOf(evidenceStore, name), ...fields });
}

/** A ledger that was started anew in the middle of a turn has lost the turn's calls, which may have written anything. */
export function withForgotten({ turn }: SessionWork, writes: TurnWrites): TurnWrites {
  const isLost = turn && turn.startedAt < writes.startedAt && writes.startedAt === writes.sessionStartedAt;
  return isLost ? { ...writes, startedAt: turn.startedAt, spans: [[turn.startedAt, Infinity]] } : writes;
}

/** Settings and installed packages count whatever a check's inputs are. */
const BEYOND_INPUTS = /\.env\b|\/\.[^/]+$|(node_modules|-packages|vendor)\//;

/** False only if it is plain, with no look at the files, that the turn changed nothing on which a check rests. */
export function mayConcernChecks({ turn }: SessionWork, writes: TurnWrites, root: string, config: string): boolean {
  if (writes.spans.length + writes.folders.length > 0) return true;

  if (writes.files.some((file) => BEYOND_INPUTS.test(file))) return true;

  const paths = writes.files.flatMap((file) => (file.startsWith(`${root}/`) ? file.slice(root.length + 1) : []));
  if (turn?.startedAt !== writes.startedAt || turn.config !== config) return paths.length > 0;
  return paths.length > 0 && turn.coverage.some((coverage) => paths.some(coveredBy(coverage)));
}

/** Where an agent's own run of a check waits for its exit code. */
export function pendingFile({ host, session }: SessionName, call: string): string {
  return `pending/${digest(`${host} ${session} ${call}`)}.json`;
}

/** Where its commits and pushes do. */
export function pendingGitFile(name: SessionName, call: string): string {
  return pendingFile(name, `${call} git`);
}
