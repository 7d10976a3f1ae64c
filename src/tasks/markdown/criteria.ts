import { distance } from "fastest-levenshtein";
import { listOf, quote } from "../../text/plain.ts";
import type { Criterion } from "../request.ts";
import { type Item, isBulleted, withoutBullet, written } from "./items.ts";
import type { Line } from "./lines.ts";

export type Checks = readonly { name: string; run: string; also: readonly string[] }[];

const MAX_CRITERIA = 200;
/** Markers and commands are looked for in this many characters, which bounds the time on a long line. */
const REACH = 300;

const KEY = "(?:checks?|检查|檢查) ?[:：]";
const QUOTED = new RegExp(`\`([(\\[]?${KEY}[^\`]{1,${REACH}})\`([)\\]）]?[.。]?)$`, "i");
const EMPHASISED = new RegExp(`(\\*\\*?|_)(\\(${KEY}[^()]{1,${REACH}}\\))\\1`, "i");
const BRACKETED = new RegExp(`\`[^\`]*\`| ?[(\\[（【] ?\`?${KEY}([^()[\\]（）【】]{1,${REACH}})[)\\]）】]`, "gi");
const TRAILING = new RegExp(`(?<=^|[\\s,;，；。])${KEY}((?:(?!\\s${KEY}).){1,${REACH}}?)[.。]?$`, "i");
/** After these, "check:" is part of a noun or of a script's name. */
const OWNS_CHECK = /\b(type|health|sanity|spell|null|bounds|status|manual|a|the|this|run|yarn|pnpm|make) $/i;
const PASSES =
  /(?: (?:(?:must|should|still) )?(?:pass(?:es)?|succeeds?|(?:is|are) green|exits? (?:with )?0)|(?:必须|必須|全部)?(?:通过|通過|成功))[.。!]?$/i;
const BETWEEN = /[,，、]| and | & |和/;

export function criteriaOf(items: readonly Item[], checks: Checks): Criterion[] {
  const extra = items[MAX_CRITERIA];
  if (extra) throw new Error(`${extra[0].at}: there are more than ${MAX_CRITERIA} criteria. Split the task.`);
  return items.map((item, index) => ({ id: `c${index + 1}`, ...criterionOf(item, checks) }));
}

function criterionOf(item: Item, checks: Checks): Omit<Criterion, "id"> {
  const parts = item.map((line, index) => {
    const { text, names } = line.code ? { text: line.text, names: [] } : markersIn(line, checks);
    const empty = names.length > 0 && withoutBullet(text) === "";
    return { line, text, names, empty, child: index > 0 && !empty && isBulleted(line) };
  });

  // The check of one nested item does not prove the others.
  const covered = parts.every(({ child, names }) => !child || names.length > 0);
  const kept = parts.map((part) => (part.child && !covered ? { ...part, text: part.line.text, names: [] } : part));
  const text = written(kept.filter(({ empty }) => !empty).map((part) => ({ ...part.line, text: part.text })));
  const names = [...kept.flatMap((part) => part.names), ...passing({ at: item[0].at, text }, checks)];
  return { text: text || written(item), checks: [...new Set(names)] };
}

function markersIn(line: Line, checks: Checks): { text: string; names: string[] } {
  const names: string[] = [];
  const take = (list: string) => {
    const found = namesIn({ at: line.at, text: list }, checks);
    names.push(...found);
    return found.length > 0;
  };

  const unquoted = line.text.replace(QUOTED, "$1$2").replace(EMPHASISED, "$2");
  let text = unquoted.replace(BRACKETED, (found, list?: string) => (list !== undefined && take(list) ? "" : found));

  const trailing = TRAILING.exec(text);
  const before = text.slice(0, trailing?.index);
  const inCode = before.split("`").length % 2 === 0;
  const list = trailing?.[1] ?? "";
  const sentence = /^Check: [a-z]+\.?$/.test(trailing?.[0] ?? "") && nearest(list.trim(), checks) === undefined;
  if (trailing && !inCode && !sentence && !OWNS_CHECK.test(before.slice(-20)) && take(list)) {
    text = before.trimEnd().replace(/[,;，；|—–]$|(?<=\S )-$/, "");
  }
  return { text: names.length > 0 ? text.trimEnd() : line.text, names };
}

/** None if the words after "check:" are prose. */
function namesIn({ at, text }: Line, checks: Checks): string[] {
  const list = text.replaceAll("`", "").trim();
  const whole = meant(list, checks);
  if (whole.length > 0) return whole;

  const spaced = list.split(/\s+/).map((word) => meant(word, checks));
  if (spaced.every((names) => names.length > 0)) return spaced.flat();

  const words = list
    .split(BETWEEN)
    .map((word) => word.trim())
    .filter(Boolean);
  const isName = (word: string) =>
    /^[\w:./@+-]+$/.test(word) || meant(word, checks).length > 0 || nearest(word, checks) !== undefined;
  return words.every(isName) ? words.flatMap((word) => required({ at, text: word }, checks)) : [];
}

/** The checks of a criterion that says that they pass, and no more. */
function passing({ at, text }: Line, checks: Checks): string[] {
  if (text.length > REACH || !PASSES.test(text)) return [];

  const subject = text.replace(PASSES, "").trim();
  const namedBy = (part: string) => {
    const bare = part.replace(/^`([^`]+)`$/, "$1");
    const asked = /^(?:npx )?holdstrue check ([^\s`-][^\s`]*)$/.exec(bare)?.[1];
    if (asked) return required({ at, text: asked }, checks);
    return bare === part ? running(bare, checks) : meant(bare, checks);
  };

  const whole = namedBy(subject);
  const each = subject
    .split(BETWEEN)
    .map((part) => part.trim())
    .filter(Boolean)
    .map(namedBy);
  return whole.length > 0 || each.some((names) => names.length === 0) ? whole : each.flat();
}

function running(command: string, checks: Checks): string[] {
  const same = (other: string) => other.trim().split(/\s+/).join(" ") === command.split(/\s+/).join(" ");
  return checks.filter(({ run, also }) => [run, ...also].some(same)).map(({ name }) => name);
}

function meant(word: string, checks: Checks): string[] {
  const check =
    checks.find(({ name }) => name === word) ?? checks.find(({ name }) => name.toLowerCase() === word.toLowerCase());
  return check ? [check.name] : running(word, checks);
}

function nearest(word: string, checks: Checks): string | undefined {
  const gap = (name: string) => distance(word.toLowerCase(), name.toLowerCase());
  const near = checks.map(({ name }) => name).filter((name) => gap(name) <= Math.min(2, name.length - 1));
  return near.sort((a, b) => gap(a) - gap(b))[0];
}

function required({ at, text }: Line, checks: Checks): string[] {
  const names = meant(text, checks);
  if (names.length > 0) return names;

  const near = nearest(text, checks);
  const known = checks.map(({ name }) => name);
  const all = known.length > 0 ? `The checks are ${listOf(known, 30)}.` : "Add it to the project, which has no checks.";
  throw new Error(`${at}: unknown check ${quote(text)}. ${near === undefined ? all : `Did you mean ${quote(near)}?`}`);
}
