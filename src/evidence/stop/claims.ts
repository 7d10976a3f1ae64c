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
  /\b(pass(es|ed|ing)?(?! (it|them|an?|the (?!tests|suite|checks)|in\b|through|`|\S+ (to|into) ))|green|succeed(s|ed)|(ran|runs?|completed?s?|builds?|built|compile[sd])( `[^`]*`)? successfully|(lint\w*|types|type.?check\w*|builds?|compiles?)[`*:]* ((is|are|all) )?clean(ly)?)\b/g;
/** Other ways to say that the tests pass. */
const SAYS_TESTS_PASS = /\bno (tests (are )?fail(ing)?|failing tests)\b|\btests[*:| ]+✅(?=\W*$)/gm;
/** It is a wish, a plan, a condition, a denial, or someone else's word. */
const NOT_ASSERTED =
  /\b(not|no longer|(no|zero|0) (\S+ )?tests?|never|none|cannot|should|would|will|could|might|may|must|needs?|if|once|until|unless|when|whether|ensure|expect\w*|goal|said|says|claim\w*|to (pass|get|be|verify|confirm|check|see))\b|n't\b|'ll\b|\[ \]/;
/** It is still to be done, or is about another time or place. */
const NOT_NOW =
  /\b(makes?|making|get(ting)?|(was|were) (all )?(passing|green)|before|previously|earlier|only|except|apart|(?<!:)ci)\b/;
/** It is about some of the tests. */
const SOME =
  /\b(new|added|these|those|this|other|remaining|related|relevant|affected|targeted|focused|some|most|both|its|package|regression|e2e|integration) (\w+ )?(tests?|specs|suite)\b|\bthat (test|suite)\b|(?<!\b(run|npm|pnpm|yarn|bun|go|cargo|make|just|task)) test (is |now |still )*pass|\btests? (in|for|of) |\b(?<some>\d+) ?(of|\/) ?(?!\k<some>\b)\d+|\.\/(?!\.\.\.)|\w[./]\w+\.\w|\w\.(py|[jt]sx?|go|rs)\b|::| -(k|t|run) /;
/** With this, a failure is one that is there now, which takes back the claims beside it. */
const LASTS =
  /\b(still|remain\w*|pre-?existing|unrelated|except|old (\w+ )?(tests?|failures?)|tests? (fails?|(is|are) failing)(?!.*\b(without|before|if|when|unless)\b))\b/;
const ADMITS =
  /(?<!\b(no|0|zero|without|previously|was|were|the) (\w+ )?)\b(fail(s|ing|ures?)?|[1-9]\d* failed|(is|are|remains?|still) (broken|red))\b/;

/** Where a clause about all the tests begins, after one about the work. */
const OPENS_CLAIM = /(,| and| —) (?=(now )?(all|everything|the (whole|full|entire|tests|test suite|suite))\b)/g;
/** An earlier clause with this may say which tests are meant. */
const NARROWS = /\b(r[au]n|running)\b|^\W*(in|for|on|with|under)\b/;
const NEXT_CLAUSE = /, | [—–-] |—| \(| so /;
/** A later clause with this limits the claim. */
const LIMITS =
  /\b(but|except|apart|besides|other than|excluding|only|(al)?though|however|not|right)\b|^\W*(if|once|when|until|unless|before|provided|assuming|in|on|for|at least)\b/;
const ASKS = /^\W*(do|does|did|is|are|were|have|has|can|why|how|what|which)\b.*\?\W*$/;

export function claimsIn(message: string): ClaimedPass[] {
  const sentences = message
    .slice(-20_000)
    .replace(/```[\s\S]*?(```|(?![\s\S]))|^\s*>.*|"[^"\n]*"|\b\w+=\S+/gm, "")
    .replaceAll("’", "'")
    .toLowerCase()
    .split(/(?<=[.!?;])[\s*]+|\n/)
    .filter((sentence) => sentence.length < 500)
    .map((sentence) => sentence.replace(SAYS_TESTS_PASS, "tests pass"));

  if (sentences.some((sentence) => ADMITS.test(sentence) && LASTS.test(sentence))) return [];

  const claiming = sentences
    .filter((sentence) => !ADMITS.test(sentence) && !ASKS.test(sentence))
    .flatMap((sentence) => clausesOnPasses(sentence) ?? [])
    .filter((clauses) => ![/\?\W*$/, NOT_ASSERTED, NOT_NOW, SOME].some((sign) => sign.test(clauses)));
  return SUBJECTS.flatMap(([claim, subject]) => (claiming.some((clauses) => subject.test(clauses)) ? claim : []));
}

/** A sentence without the clauses before and after its passes that have no bearing on them. Undefined if it has none. */
function clausesOnPasses(sentence: string): string | undefined {
  const passes = [...sentence.matchAll(PASSES)];
  const [first, last] = [passes[0], passes.at(-1)];
  if (!first || !last) return undefined;

  const opening = [...sentence.slice(0, first.index).matchAll(OPENS_CLAIM)].at(-1)?.index ?? 0;
  const earlier = sentence.slice(0, opening);
  const bears = [NOT_ASSERTED, NARROWS, ...SUBJECTS.map(([, subject]) => subject)].some((sign) => sign.test(earlier));
  const start = bears ? 0 : opening;

  const passEnd = last.index + last[0].length;
  const next = sentence.slice(passEnd).search(NEXT_CLAUSE);
  const end = next < 0 || LIMITS.test(sentence.slice(passEnd + next)) ? sentence.length : passEnd + next;
  const clauses = sentence.slice(start, end);
  // In "Verification passed (lint, tests)", the subjects come last.
  return SUBJECTS.some(([, subject]) => subject.test(clauses)) ? clauses : sentence;
}

/** Whether one of the claims is about a check of this name. */
export function isClaimed(claims: readonly ClaimedPass[], name: string, runsTests: boolean): boolean {
  const words = name.toLowerCase().replaceAll("_", " ");
  return SUBJECTS.some(
    ([claim, subject]) =>
      claims.includes(claim) && (claim === "all" || (claim === "tests" ? runsTests : subject.test(words))),
  );
}
