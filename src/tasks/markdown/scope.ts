import { itemsOf } from "./items.ts";
import type { Section } from "./sections.ts";

const PATH = /^!?[\p{L}\w@+~$.*?/[\]{},-]{1,300}$/u;
const BARE_NAME = /^!?(src|lib|tests?|docs|Makefile|Dockerfile|LICENSE|README)$/;
/** Words with a slash, such as "CI/CD" and "前端/后端", and the end of a sentence. */
const WORDS = /^[A-Z\p{sc=Han}]+(\/[A-Z\p{sc=Han}]+)+$|[.,]$/u;
/** Any other lead-in could be one like "Leave these alone:". */
const ALLOWS =
  /^(only( (these|the following))?( files| paths)?( may change)?|(只|仅|僅)(能|允许|允許)?修改(以下文件)?)[:：]$/i;

/** None unless the section is plainly a list of paths and globs. */
export function patternsOf({ heading, lines }: Section): string[] {
  const { items, prose } = itemsOf(lines);
  if (heading?.kind !== "scope" || heading.remarked || prose.some(({ text }) => !ALLOWS.test(text))) return [];

  const patterns = items
    .flat()
    .filter(({ text, code }) => !code || !/^\s*(```|~~~|$)/.test(text))
    .flatMap(({ text }) => text.split(/, |[，、]/))
    .map((text) => text.trim().replace(/^(!?)`([^`]+)`$/, "$1$2"))
    .map((text) => text.replace(/\\(?=\w|\*\*)/g, "/"));
  return patterns.every(isPattern) ? patterns : [];
}

function isPattern(text: string): boolean {
  return PATH.test(text) && !WORDS.test(text) && (/[/*]|\.[a-z]/i.test(text) || BARE_NAME.test(text));
}
