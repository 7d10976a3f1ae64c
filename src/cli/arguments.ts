import { InvalidArgumentError } from "commander";
import { parseDuration } from "../config/duration.ts";
import { withoutControls } from "../text/plain.ts";
import { redact } from "../text/secrets.ts";

export function positive(value: string): number {
  if (!/^[1-9]\d{0,14}$/.test(value)) throw new InvalidArgumentError("It must be a whole number above 0");
  return Number(value);
}

export function port(value: string): number {
  if (!/^\d{1,5}$/.test(value) || Number(value) > 65_535)
    throw new InvalidArgumentError("It must be a whole number up to 65535");
  return Number(value);
}

export function price(value: string): number {
  if (!/^(\d{1,6}(\.\d*)?|\.\d+)$/.test(value)) throw new InvalidArgumentError("It must be a number such as 0.1");
  return Number(value);
}

export function age(value: string): number {
  const milliseconds = /^(0|.*[a-z])$/.test(value) ? parseDuration(value, Infinity) : undefined;
  if (milliseconds === undefined) throw new InvalidArgumentError("It must be 0, or a time with its unit such as 7d");
  return milliseconds;
}

export function repeated(value: string, earlier: string[] = []): string[] {
  return [...earlier, value];
}

export function constraint(written: string, earlier: Record<string, string> = {}): Record<string, string> {
  const [, key, value] = /^\s*(\p{L}[\p{L}\p{N}_.-]{0,59})\s*=\s*(.*\S)\s*$/u.exec(written) ?? [];
  if (key === undefined || value === undefined)
    throw new InvalidArgumentError("It must be one word, =, and a value on one line");
  if (redact(written) !== written)
    throw new InvalidArgumentError("It seems to hold a credential, and a task's log is kept for good");
  return { ...earlier, [key]: withoutControls(value) };
}
