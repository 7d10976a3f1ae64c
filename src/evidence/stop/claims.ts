/** What an agent's last words say has passed. They are read in English, and in doubt they claim nothing. */

/** `all` is every check. */
export type ClaimedPass = "tests" | "lint" | "types" | "build" | "all";

const SUBJECTS: readonly (readonly [ClaimedPass, RegExp])[] = [
  ["tests", /\b(tests?|suite|specs|pytest|vitest|jest)\b/],
  ["lint", /\b(lint(s|er|ers|ing)?|eslint|ruff|clippy)\b/],
  ["types", /\b(types|type.?check\w*|tsc|mypy|pyright)\b/],
  ["build", /\b(builds?|compiles?)\b/],
  ["all", /\b(checks|everything)\b|^\W*all (green|passing|pass)\b/],
];

const PASSES =
  /\b(pass(es|ed|ing)?(?! (it|them|an?|the (?!tests|suite|checks)|in\b|through|`))|green|succeed(s|ed)|(lint\w*|types|type.?check\w*|builds?|compiles?)[`*:]* ((is|are|all) )?clean(ly)?)\b/;
/** It is a wish, a plan, a condition, a denial, or about another time or place. */
const NOT_ASSERTED =
  /\b(not|no longer|no (\S+ )?tests?|never|none|cannot|should|would|will|could|might|may|must|needs?|if|once|until|unless|when|whether|makes?|making|ensure|expect\w*|to (pass|get|be|verify|confirm|check|see)|before|previously|earlier|only|except|apart|ci)\b|n't\b|'ll\b/;
/** It is about some of the tests. */
const SOME =
  /\b(new|added|these|those|this|that|other|remaining|related|relevant|affected|targeted|focused|some|most|both|its|package|regression|e2e|integration) (\w+ )?(tests?|specs|suite)\b|(?<!\b(run|npm|pnpm|yarn|bun|go|cargo|make|just|task)) test (is |now |still )*pass|\btests? (in|for|of) |\b(?<some>\d+) ?(of|\/) ?(?!\k<some>\b)\d+|\.\/(?!\.\.\.)|\w[./]\w+\.\w|\w\.(py|[jt]sx?|go|rs)\b|::| -(k|t|run) /;
/** With this, a failure is one that is there now, which takes back the claims beside it. */
const LASTS = /\b(still|remain\w*|pre-?existing|unrelated|old|except)\b/;
const ADMITS =
  /(?<!\b(no|0|zero|without|previously|was|were|the) (\w+ )?)\b(fail(s|ing|ures?)?|\d+ failed|(is|are|remains?|still) (broken|red))\b/;

export function claimsIn(message: string): ClaimedPass[] {
  const sentences = message
    .slice(-20_000)
    .replace(/```[\s\S]*?(```|(?![\s\S]))|^\s*>.*|"[^"\n]*"|\b\w+=\S+/gm, "")
    .replaceAll("’", "'")
    .toLowerCase()
    .split(/(?<=[.!?;])[\s*]+|\n/)
    .filter((sentence) => sentence.length < 500);

  if (sentences.some((sentence) => ADMITS.test(sentence) && LASTS.test(sentence))) return [];

  const claiming = sentences.filter(
    (sentence) =>
      PASSES.test(sentence) &&
      !/\?\W*$/.test(sentence) &&
      ![NOT_ASSERTED, SOME, ADMITS].some((sign) => sign.test(sentence)),
  );
  return SUBJECTS.flatMap(([claim, subject]) => (claiming.some((sentence) => subject.test(sentence)) ? claim : []));
}

/** Whether one of the claims is about a check of this name. */
export function isClaimed(claims: readonly ClaimedPass[], name: string, runsTests: boolean): boolean {
  const words = name.toLowerCase().replaceAll("_", " ");
  return SUBJECTS.some(
    ([claim, subject]) =>
      claims.includes(claim) && (claim === "all" || (claim === "tests" ? runsTests : subject.test(words))),
  );
}
