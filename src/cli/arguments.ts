import { InvalidArgumentError } from "commander";
import { parseDuration } from "../config/duration.ts";
import { readConstraint } from "../runner/constraint.ts";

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
  const read = readConstraint(written);
  if ("flaw" in read) throw new InvalidArgumentError(read.flaw);
  return { ...earlier, [read.key]: read.value };
}
