import { basename } from "node:path";
import { digest } from "../../basis/digest.ts";
import type { Tree } from "../../basis/tree.ts";
import type { Check } from "../../config/config.ts";
import type { EvidenceStore } from "../../store/evidence-store.ts";
import type { PartResult } from "../related/picks.ts";
import type { Tests } from "../reports/read.ts";
import type { Used } from "../used/used.ts";
import type { RunWrites } from "./outputs.ts";

/** Who ran a check. */
export interface Runner {
  readonly kind: "person" | "agent" | "stop guard" | "background" | "task";
  readonly host?: string;
  readonly session?: string;
}

/** `interrupted` says nothing of the code. */
export type Outcome = "passed" | "failed" | "timeout" | "blocked" | "interrupted";

/** The record of one run of a check. All its text is redacted. */
export interface Receipt extends RunWrites {
  readonly version: 1;
  /** Its place in the evidence store, without the extension. */
  readonly id: string;
  readonly check: string;
  readonly definition: string;
  readonly command: string;
  /** Set if only some of its tests ran. Their failure is the check's, and their pass proves nothing. */
  readonly part?: PartResult;
  readonly by: Runner;
  /** Whether we ran it in the agent's sandbox, which may be all that made it fail. */
  readonly inLentSandbox?: true;
  readonly startedAt: number;
  readonly duration: number;
  /** Whether the duration includes other commands on the same line. */
  readonly chained?: boolean;
  /** Whether it was seen to make a folder of build output anew. */
  readonly built?: true;
  readonly exitCode: number | null;
  readonly outcome: Outcome;
  /** What blocked it. */
  readonly cause?: string;
  readonly tests?: Tests;
  /** Set if it exited with 0, though a test runner had not finished. */
  readonly isCutShort?: true;
  /** Why the report that the check names gave no counts. */
  readonly reportProblem?: string;
  /** The lines that say most about a failure. */
  readonly excerpt: string;
  /** Equal for two runs that printed the same, but for times and places. */
  readonly gist: string;
  /** Digests of the lines in its log that speak of an error. */
  readonly errors: readonly string[];
  readonly branch?: string;
  /** The files as the run left them. */
  readonly tree: Tree;
  readonly behind: readonly string[];
  /** The latest time before the run at which an ignored file or a package that it used had changed. */
  readonly usedChangedAt?: number;
}

const KEPT = 40;

/** Changes with all that decides what a check proves. */
export function definitionOf({ run, cwd, inputs, outputs, report }: Check): string {
  return digest(JSON.stringify([run, cwd, inputs, outputs, report]));
}

/** Parts are kept apart, so that no reader of receipts can take one for a pass. */
export type Extent = "receipts" | "parts";

const folderOf = (check: string, extent: Extent) => `${extent}/${digest(check)}`;

export const usedFile = (id: string) => `${id}.used`;

let count = 0;

const TIME_DIGITS = 15;

/** Ids sort by the time at which the run ended, or after the latest if the clock has been set back since that. */
export function newReceiptId(evidenceStore: EvidenceStore, check: string, extent: Extent): string {
  const latest = Number.parseInt(basename(idsOf(evidenceStore, check, extent)[0] ?? ""), 10) || 0;
  const time = String(Math.max(Date.now(), latest + 1)).padStart(TIME_DIGITS, "0");
  return `${folderOf(check, extent)}/${time}-${process.pid}-${++count}`;
}

/** Returns whether it could be kept. */
export function saveReceipt(evidenceStore: EvidenceStore, receipt: Receipt, log: string, used: Used): boolean {
  if (!evidenceStore.writeRecord(usedFile(receipt.id), used)) return false;

  evidenceStore.write(`${receipt.id}.log`, log);
  const saved = evidenceStore.writeRecord(`${receipt.id}.json`, receipt);

  const old = idsOf(evidenceStore, receipt.check, receipt.part ? "parts" : "receipts").slice(KEPT);
  evidenceStore.remove(...old.flatMap((id) => [`${id}.json`, `${id}.log`, usedFile(id)]));
  return saved;
}

function idsOf(evidenceStore: EvidenceStore, check: string, extent: Extent): string[] {
  const names = evidenceStore.list(folderOf(check, extent)).filter((name) => name.endsWith(".json"));
  return names.map((name) => name.slice(0, -".json".length)).reverse();
}

/** The latest first. */
export function receiptsOf(evidenceStore: EvidenceStore, check: string, extent: Extent = "receipts"): Receipt[] {
  return idsOf(evidenceStore, check, extent).flatMap((id) => evidenceStore.readRecord<Receipt>(`${id}.json`, 1) ?? []);
}

export function logPathOf(evidenceStore: EvidenceStore, { id }: Receipt): string | undefined {
  return evidenceStore.find(`${id}.log`)?.path;
}

/** Whether a run came to an end that says something. */
export function hasVerdict({ outcome }: Receipt): boolean {
  return outcome !== "interrupted";
}

/** A run that was cut short would have needed more. Guessing this much more makes the tries grow quickly. */
const UNFINISHED_FACTOR = 1.5;

/**
 * How long a check will take: as long as its latest pass, or its latest run if that was longer. One run that was cut
 * short does not outweigh a measurement, since the code may have hung. Undefined if it is not measured.
 */
export function expectedDuration(receipts: readonly Receipt[]): number | undefined {
  const runs = receipts.filter(({ chained, outcome }) => !chained && outcome !== "blocked");
  const finished = runs.findIndex(hasVerdict);
  const unfinished = finished < 0 ? runs : finished > 1 ? runs.slice(0, finished) : [];
  const durations = [
    ...[runs[finished], runs.find(({ outcome }) => outcome === "passed")].flatMap((run) => run?.duration ?? []),
    ...unfinished.map(({ duration }) => duration * UNFINISHED_FACTOR),
  ];
  return durations.length > 0 ? Math.max(...durations) : undefined;
}
