import type { EvidenceStore } from "../../store/evidence-store.ts";

const KEPT_PENDING = 50;

/** A host does not tell of the end of every call, so the oldest records go. */
export function keepPending(evidenceStore: EvidenceStore, file: string, record: { version: number }): void {
  evidenceStore.writeRecord(file, record);
  evidenceStore.remove(...evidenceStore.latest("pending").slice(KEPT_PENDING));
}
