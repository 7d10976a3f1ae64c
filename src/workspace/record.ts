import { mkdirSync, readFileSync } from "node:fs";
import { dirname } from "node:path";
import { writeAtomically } from "./files.ts";

/** A JSON file of ours. Undefined if it is missing, damaged or of another format. */
export function readRecord<Record extends { version: number }>(
  path: string,
  version: Record["version"],
): Record | undefined {
  try {
    const record: Record = JSON.parse(readFileSync(path, "utf8"));
    return record.version === version ? record : undefined;
  } catch {
    return undefined;
  }
}

export function writeRecord(path: string, record: { version: number }): void {
  mkdirSync(dirname(path), { recursive: true, mode: 0o700 });
  writeAtomically(path, JSON.stringify(record), { mode: 0o600 });
}
