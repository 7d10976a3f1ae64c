/** A changed expectation may well be meant, so the person hears of each only once in a session. */

import { digest } from "../../basis/digest.ts";
import type { Repo } from "../../tree/repo.ts";
import type { Finding } from "../findings/findings.ts";
import { type SessionName, updateWork, workOf } from "./work.ts";

const KEPT = 1000;

export function notYetTold({ evidenceStore }: Repo, name: SessionName, findings: readonly Finding[]): Finding[] {
  const told = findings.length > 0 ? workOf(evidenceStore, name).told : undefined;
  return findings.filter(({ message }) => !told?.includes(digest(message)));
}

export function noteTold({ evidenceStore }: Repo, name: SessionName, findings: readonly Finding[]): void {
  const fresh = findings.filter(({ kind }) => kind === "expectation").map(({ message }) => digest(message));
  if (fresh.length === 0) return;

  updateWork(evidenceStore, name, { told: [...(workOf(evidenceStore, name).told ?? []), ...fresh].slice(-KEPT) });
}
