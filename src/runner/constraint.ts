import { withoutControls } from "../text/plain.ts";
import { redact } from "../text/secrets.ts";

/** A constraint as a person writes it: `key=value`. */
export function readConstraint(written: string): { key: string; value: string } | { flaw: string } {
  const [, key, value] = /^\s*(\p{L}[\p{L}\p{N}_.-]{0,59})\s*=\s*(.*\S)\s*$/u.exec(written) ?? [];
  if (key === undefined || value === undefined) return { flaw: "It must be one word, =, and a value on one line" };
  if (redact(written) !== written) return { flaw: "It seems to hold a credential, and a task's log is kept for good" };
  return { key, value: withoutControls(value) };
}
