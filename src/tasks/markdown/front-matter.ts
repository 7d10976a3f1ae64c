import { parse } from "yaml";
import { orUndefined } from "../../text/errors.ts";
import type { Line } from "./lines.ts";

const TITLE = /^title:(.*(?:\n[ \t].*)*)/im;

/** `others` is the front matter without its title, and `body` is what follows it. */
export function frontMatter(lines: readonly Line[]): { title: string; others: string; body: readonly Line[] } {
  const start = lines.findIndex(({ text }) => text.trim() !== "");
  const end = lines.findIndex(({ text }, index) => index > start && /^(---|\.\.\.)\s*$/.test(text));
  const inside = lines.slice(start + 1, end).map(({ text }) => text);
  const first = inside.find((text) => text.trim() !== "" && !text.startsWith("#")) ?? "";
  const keyed = /^[\p{L}\w-]+:/u.test(first) && !inside.some((text) => text.startsWith("## "));
  if (lines[start]?.text.trim() !== "---" || end < 0 || !keyed) return { title: "", others: "", body: lines };

  const yaml = inside.join("\n");
  const written = TITLE.exec(yaml)?.[1]?.trim() ?? "";
  // A bare title is taken as written: YAML would refuse "Fix: retry", and cut "Fix #12" short.
  const value: unknown = /^["'>|]/.test(written) ? orUndefined(() => parse(written, { logLevel: "error" })) : written;
  const title = typeof value === "string" ? value : written;
  return { title: title.trim(), others: yaml.replace(TITLE, "").trim(), body: lines.slice(end + 1) };
}
