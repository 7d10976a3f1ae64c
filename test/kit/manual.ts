import { readdirSync, readFileSync } from "node:fs";
import { join } from "node:path";

export const ROOT = join(import.meta.dirname, "../..");

/** The pages below docs/, by their paths from the root. */
export const DOCS = readdirSync(join(ROOT, "docs"), { recursive: true })
  .filter((name) => name.endsWith(".md"))
  .map((name) => `docs/${name}`)
  .sort();

export const readPage = (page) => readFileSync(join(ROOT, page), "utf8");
