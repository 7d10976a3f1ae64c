import { isFields } from "../payload.ts";

/** A value as TOML, on one line. */
export function inlineToml(value: unknown): string {
  if (Array.isArray(value)) return `[${value.map(inlineToml).join()}]`;
  if (!isFields(value)) return JSON.stringify(value);

  const entries = Object.entries(value).filter(([, each]) => each !== undefined);
  return `{${entries.map(([key, each]) => `${JSON.stringify(key)}=${inlineToml(each)}`).join()}}`;
}
