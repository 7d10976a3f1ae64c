/** What can be wrong with a file of the store, in one line: the file, the cause and the next step. */
import { messageOf } from "../text/errors.ts";

const ADVICE = {
  damaged: ["is damaged", "Run `holdstrue doctor`."],
  newer: ["was written by a newer holdstrue", "Upgrade holdstrue."],
  full: ["cannot grow, as the disk is full", "Free some space and try again."],
  unwritable: [
    "cannot be written from here",
    "Check its owner and mode, and whether its disk is read-only or full. In a sandbox, use holdstrue's MCP tools instead.",
  ],
  failing: ["could not be read or written", "Check the disk, your quota and `ulimit -f`, and try again."],
  locked: ["is in use", "Try again when the process that holds it has ended."],
} as const;

export type Trouble = keyof typeof ADVICE;

/** Drivers differ in their codes, but not in SQLite's own words. */
const SIGNS: readonly (readonly [RegExp, Trouble])[] = [
  [/not a database|malformed|no such (table|column)|unsupported file format/, "damaged"],
  [/disk is full/, "full"],
  [/readonly database|unable to open database/, "unwritable"],
  [/disk I\/O error/, "failing"],
  [/is locked/, "locked"],
];

/** It is known by its fields, since each bundle has its own copy of a class. */
export function storeError(file: string, trouble: Trouble, detail: string, cause?: unknown): Error {
  const [state, next] = ADVICE[trouble];
  return Object.assign(new Error(`${file} ${state} (${detail}). ${next}`, { cause }), { file, trouble, detail });
}

/** An error of SQLite's with the file and the next step, unless it is a mistake of ours. */
export function explained(file: string, error: unknown): unknown {
  const detail = messageOf(error).replace(/^Failed to open database: /, "");
  const [, trouble] = SIGNS.find(([sign]) => sign.test(detail)) ?? [];
  return trouble ? storeError(file, trouble, detail, error) : error;
}

export function troubleOf(error: unknown): { file: string; trouble: Trouble; detail: string } | undefined {
  if (!(error instanceof Error && "trouble" in error && "file" in error && "detail" in error)) return undefined;

  const { trouble, file, detail } = error;
  return isTrouble(trouble) ? { trouble, file: String(file), detail: String(detail) } : undefined;
}

const isTrouble = (value: unknown): value is Trouble => typeof value === "string" && value in ADVICE;

/** What `look` finds wrong with a file, or the damage that it runs into. Any other trouble is thrown. */
export function damageFrom(look: () => string | undefined): string | undefined {
  try {
    return look();
  } catch (error) {
    const found = troubleOf(error);
    if (found?.trouble !== "damaged") throw error;
    return found.detail;
  }
}
