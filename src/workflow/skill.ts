import type { Source } from "../config/cache.ts";
import { MAX_BYTES } from "../config/library.ts";
import { decode } from "../text/decode.ts";

const FRONT_MATTER = /^\s*---[ \t]*\n([\s\S]*?\n)??---[ \t]*(\n|$)/;

/** What a SKILL.md tells an agent. Its front matter is for people and for other tools. */
export function readSkill({ name, bytes }: Source): string {
  if (bytes.length > MAX_BYTES.skills)
    throw new Error(`${name}:1: it is larger than 64 KB, and every attempt would read it. Shorten it.`);

  const text = decode(bytes).replace(FRONT_MATTER, "").trim();
  if (text === "") throw new Error(`${name}:1: it has no instructions. Write them below the front matter.`);
  return text;
}
