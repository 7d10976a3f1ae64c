/**
 * All that is known of a worktree's background run, in one file that is there only while it has something to say. A
 * tool hook loads this. The file is never in the inbox, and it names checks but gives no command and no sandbox.
 */
import { rmSync } from "node:fs";
import { join } from "node:path";
import type { Tree } from "../../basis/tree.ts";
import type { EvidenceStore } from "../../store/evidence-store.ts";
import { statOf } from "../../workspace/files.ts";
import type { ProcessName } from "../../workspace/processes.ts";
import { readRecord, writeRecord } from "../../workspace/record.ts";
import type { SessionName } from "../stop/work.ts";

export interface BackgroundState {
  readonly version: 1;
  run?: BackgroundRun;
  sessions: Listener[];
}

export interface BackgroundRun {
  readonly id: string;
  readonly process: ProcessName;
  /** A digest of the sandbox that was lent to it. */
  readonly sandbox: string;
  /** The check that it is running, or is about to. */
  check: string;
  since: number;
  /** Set while it only notes what that check's tests execute. */
  isTracing?: true;
}

/** A session that waits for results, or has yet to hear of some. */
export interface Listener extends SessionName {
  readonly hostProcess: ProcessName;
  /** The checks that have no result for it yet, in order. */
  checks: string[];
  /** When it asked for them. Undefined once the run has given way, until its next stop. */
  askedAt?: number;
  /** The tests whose failure is no news to it, and the receipts from before its work. */
  known: string[];
  earlier: string[];
  /** The files as its work left them. */
  tree?: Tree;
  results: LateResult[];
  /** While its agent is idle: when the person gave the prompt that it has answered. */
  idleAfter?: number;
}

/** A receipt, and who has yet to hear of it. */
export interface LateResult {
  readonly check: string;
  readonly receipt: string;
  /** Whether a receipt from before the session's work shows that it did not fail so then. */
  readonly isNew?: boolean;
  /** The check's inputs that someone else changed between the session's work and the run. */
  readonly othersEdits?: readonly string[];
  forAgent: boolean;
  forPerson: boolean;
  hasAlerted?: boolean;
  hasWoken?: boolean;
}

export function statePath({ folders }: EvidenceStore): string {
  return join(folders[0], "background.json");
}

/** As it was written, so its processes may have died. It costs one `stat` if there is none. */
export function readState(evidenceStore: EvidenceStore): BackgroundState | undefined {
  const path = statePath(evidenceStore);
  return statOf(path) && readRecord<BackgroundState>(path, 1);
}

export function writeState(evidenceStore: EvidenceStore, state: BackgroundState): void {
  if (state.run || state.sessions.length > 0) writeRecord(statePath(evidenceStore), state);
  else rmSync(statePath(evidenceStore), { force: true });
}

export function listenerIn(state: BackgroundState | undefined, name: SessionName): Listener | undefined {
  return state?.sessions.find(({ host, session }) => host === name.host && session === name.session);
}

/** What this session has asked for, and the background run has not done. */
export function checksLeft(evidenceStore: EvidenceStore, name: SessionName): readonly string[] {
  return listenerIn(readState(evidenceStore), name)?.checks ?? [];
}
