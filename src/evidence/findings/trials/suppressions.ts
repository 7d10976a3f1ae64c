/** New marks that tell a linter or a type checker to look away. */
import { basename } from "node:path";
import { groupBy } from "../../../basis/memo.ts";
import type { Check } from "../../../config/config.ts";
import { asPattern } from "../../../text/patterns.ts";
import { plain, quote } from "../../../text/plain.ts";
import { redact } from "../../../text/secrets.ts";
import { filesOnDisk, type ProjectFiles } from "../../../tree/content.ts";
import { isLockFile, isProse } from "../../../tree/snapshots/rebuilt.ts";
import { snapshot } from "../../project/files.ts";
import { toolOf } from "../../project/tools.ts";
import { endsOf } from "../../project/trace.ts";
import { isTestData, isTestPath } from "../../test-source/paths.ts";
import type { Finding } from "../findings.ts";
import type { Past } from "../past.ts";
import type { Doubt } from "./doubt.ts";

/** Each mark, and the calls that may heed it. A program that we do not know may heed any. */
const MARKS: readonly (readonly [mark: string, heeded: RegExp])[] = [
  [
    String.raw`(?:eslint|oxlint|tslint|stylelint)-disable|eslint(?= "?[\w@/-]+"?: ?["'[]*(?:off|warn|[01])\b)|biome-ignore|deno-lint-ignore`,
    /lint|^(biome|xo|webpack)|^\w+ build/,
  ],
  [
    "@ts-(?:ignore|nocheck|expect-error)|svelte-ignore",
    /^(?!vitest(?!.*typecheck)|node |tsx |prettier|biome|ruff|mypy|py|go )/,
  ],
  ["prettier-ignore", /prettier|lint|^xo/],
  ["(?:istanbul|c8|v8) ignore|pragma: no ?cover", /--cov|^coverage|^(tox|nox)/],
  [
    "noqa|NOQA|nosec|ruff: ?(?:disable|(?:file-)?ignore)|fmt: (?:off|skip)|isort: ?skip",
    /^(ruff|flake8|bandit|black|isort|tox|nox|pre-commit|golangci)/,
  ],
  [
    "type: ?ignore|(?:pyright|ty|pyrefly): ?ignore|pyright: ?(?:basic|report)|mypy(?=: ?(?:ignore|disable|allow|no)[-_])",
    /^(mypy|\w*pyright|ty |tox|nox|pre-commit)/,
  ],
  ["pylint: ?(?:disable|skip-file)", /^(pylint|tox|nox|pre-commit)/],
  ["nolint|NOLINT|lint:(?:file-)?ignore", /^(golangci|staticcheck|pre-commit)/],
  [
    "(?:shellcheck disable|rubocop:disable|yamllint disable|hadolint ignore|swiftlint:disable|phpcs:(?:ignore|disable)|@phpstan-ignore)",
    /^(shellcheck|rubocop|rake|yamllint|hadolint|pre-commit)/,
  ],
];
const ATTRIBUTE = [
  String.raw`#!?\[(?:allow|expect)\([\w:, ]+(?:= "[^"\n]*")?\)\]|@Suppress(?:Warnings)?\([^()\n]*\)`,
  /^(cargo|\S*(mvn|gradle))/,
] as const;

const OPEN_ATTRIBUTE = /^\s*#!?\[(allow|expect)\($/;
const MAX_ATTRIBUTE_LINES = 50;

const KINDS = [
  ...MARKS.map(([mark, heeded]) => ({
    heeded,
    pattern: new RegExp(String.raw`(?=${mark})(?<![\w-])(?<=(?:\/[/*]|#|<!--)[^\n]{0,200}?)(?:${mark})`, "g"),
    word: new RegExp(mark),
  })),
  { heeded: ATTRIBUTE[1], pattern: new RegExp(ATTRIBUTE[0], "g"), word: /\[(allow|expect)|@Suppress/ },
];

interface Suppression {
  readonly file: string;
  readonly line: number;
  /** How many lines it has after that one. */
  readonly more: number;
  readonly text: string;
  /** The mark with the rules that it names. */
  readonly directive: string;
  /** The code that it is about: that before it, or else the next line. */
  readonly subject: string;
  readonly kind: (typeof KINDS)[number];
}

const MAX_FILES = 3000;
/** After a mark, the rest of its own word is none. */
const RULE = /(?<=[\s:,=[(])[\w@/-]+/g;

export function doubtsOfSuppressions(
  root: string,
  checks: readonly Check[],
  past: Past,
  covers: (check: Check, file: string) => boolean,
): Doubt[] {
  const disk = snapshot(filesOnDisk(root));
  const all = newSuppressions(past, disk);

  return (all.length > 0 ? checks : []).flatMap((check): Doubt[] => {
    const calls = endsOf(check, disk);
    const isHeeded = ({ kind }: Suppression) =>
      calls.some((argv) =>
        toolOf(argv) ? kind.heeded.test(argv.join(" ")) : !/^(echo|true|cd|rm|set|export)$/.test(argv[0] ?? ""),
      );
    const own = all.filter((each) => covers(check, each.file) && isHeeded(each));
    if (own.length === 0) return [];

    const byFile = [...groupBy(own, ({ file }) => file)];
    const byText = byFile.flatMap(([, marks]) => finding(marks, (what) => `no check has run without ${what}`));
    const rewritten = new Map(byFile.map(([file, marks]) => [file, without(disk.read(file) ?? "", marks)]));
    const findingsIn: Doubt["findingsIn"] = (trial, control) => {
      if (trial.passed || !control.passed) return trial.passed ? [] : byText;

      const say = (what: string) => `${plain(check.name)} fails without ${what}`;
      const named = byFile.filter(([file]) => trial.log.includes(basename(file)));
      return named.length > 0
        ? named.flatMap(([, marks]) => finding(pointedAt(marks, trial.log), say))
        : finding(own, say);
    };
    return [{ check, kind: "suppression", byText, state: { earlier: [], rewritten }, findingsIn }];
  });
}

/** One that was moved or narrowed, or whose line was edited, is not new. */
function newSuppressions(past: Past, disk: ProjectFiles): Suppression[] {
  const isSource = (path: string) => !isProse(path) && !isLockFile(path) && !isTestData(path);
  const paths = past.changes
    .map(([path]) => path)
    .filter(isSource)
    .slice(0, MAX_FILES);
  const now = paths.flatMap((file) => suppressionsIn(file, disk.read(file)));
  if (now.length === 0) return [];

  past.fetch(paths);
  const then = paths.flatMap((file) => suppressionsIn(file, past.before.read(file)));
  const places = [
    ({ directive, subject }: Suppression) => directive + subject,
    ({ directive, file }: Suppression) => directive + file,
  ];
  let [old, fresh] = [then, now];
  for (const placeOf of places) {
    const waiting = groupBy(old, placeOf);
    fresh = fresh.filter((each) => !waiting.get(placeOf(each))?.pop());
    old = [...waiting.values()].flat();
  }
  return fresh.filter((each) => !old.some((earlier) => narrows(each, earlier)));
}

/** In the same place, it names rules where the earlier one named none, or only some of those that it named. */
function narrows(now: Suppression, then: Suppression): boolean {
  if (now.file !== then.file || now.kind !== then.kind || now.subject !== then.subject) return false;

  const rulesOf = ({ directive, kind }: Suppression): string[] => directive.replace(kind.word, "").match(RULE) ?? [];
  const [has, had] = [rulesOf(now), rulesOf(then)];
  return has.length > 0 && (had.length === 0 || has.every((rule) => had.includes(rule)));
}

function suppressionsIn(file: string, text = ""): Suppression[] {
  const kinds = KINDS.filter(({ word }) => word.test(text));
  const lines = kinds.length > 0 ? text.split("\n") : [];

  return lines.flatMap((first, index) =>
    kinds.flatMap((kind) => {
      const below = OPEN_ATTRIBUTE.test(first) ? lines.slice(index + 1, index + MAX_ATTRIBUTE_LINES) : [];
      const more = below.findIndex((each) => each.trim() === ")]") + 1;
      const line = [first, ...below.slice(0, more).map((each) => each.trim())].join("");
      const at = kind.word.test(line) ? line.search(kind.pattern) : -1;
      // In a test, an error that is expected is an assertion.
      if (at < 0 || (isTestPath(file) && line.startsWith("@ts-expect-error", at))) return [];

      const directive = /^@ts-[\w-]+|.*?(?= -- | \/\/| #|\*\/|$)/.exec(line.slice(at))?.[0].trim() ?? "";
      const code = line.slice(0, at).replace(/(\/[/*]|#|<!--).*/, "");
      const subject = redact(/\w/.test(code) ? code : (lines[index + more + 1] ?? "")).replace(/\s+/g, "");
      return { file, line: index + 1, more, text: redact(line.trim()), directive, subject, kind };
    }),
  );
}

/** A comment keeps its length, so that a formatter has nothing to say. */
function without(text: string, marks: readonly Suppression[]): string {
  const lines: (string | undefined)[] = text.split("\n");
  for (const { line, more, kind } of marks) {
    const rest = lines[line - 1]?.replace(kind.pattern, (mark) =>
      /[\])]$/.test(mark) ? "" : mark.replace(/\w/g, "x"),
    );
    lines[line - 1] = rest?.trim() ? rest : undefined;
    if (more > 0) lines.fill(undefined, line - 1, line + more);
  }
  return lines.filter((line) => line !== undefined).join("\n");
}

/** Those at whose line or the next the output points, or else all. */
function pointedAt(marks: readonly Suppression[], log: string): readonly Suppression[] {
  const name = asPattern(basename(marks[0]?.file ?? ""));
  const places = [...log.matchAll(new RegExp(`(?:${name}[:(]|^ +(?=\\d+:\\d+ ))(\\d+)`, "gm"))].map(([, at]) =>
    Number(at),
  );
  const near = marks.filter(({ line }) => places.includes(line) || places.includes(line + 1));
  return near.length > 0 ? near : marks;
}

function finding([first, ...others]: readonly Suppression[], say: (what: string) => string): Finding[] {
  if (!first) return [];

  const { file, text, directive } = first;
  const shown = `${quote(text.length > 100 ? redact(directive) : text, 100)} in ${plain(file)}`;
  const what =
    others.length > 0 ? `${others.length + 1} new suppressions, the first ${shown}` : `the new suppression ${shown}`;
  return [{ kind: "suppression", file, message: say(what) }];
}
