/** All that a model or a person reads about checks. */

import type { Check } from "../config/config.ts";
import { shellQuote } from "../shell/quote.ts";
import { counted } from "../text/numbers.ts";
import { listOf, plain, quote, TAG } from "../text/plain.ts";
import { redact } from "../text/secrets.ts";
import { formatDuration } from "../text/time.ts";
import type { Receipt } from "./checks/receipt.ts";
import type { Standing } from "./checks/standing.ts";
import type { Finding } from "./findings/findings.ts";

const MAX_RETURN = 2500;
const MAX_FINDINGS = 5;

const IN_OWN_SANDBOX =
  "The checks ran in your sandbox. If that is the cause, run the whole check yourself with the access that it needs.";

const UNTRUSTED = {
  new: "not trusted yet, so it does not run",
  changed: "changed since it was trusted, so it does not run",
  broken: "the config has a mistake",
};

/** A check's state, in words that follow its name. With `named`, the files that make it stale are listed. */
export function describe(standing: Standing, named = false): string {
  const { partial, status, passingTests } = standing;
  const state = describeStatus(standing, named);
  if (passingTests) return `${state}; ${passingTests} of its tests ${passVerb(passingTests)}`;
  return partial && status !== "passed" ? `${state}; the latest run was partial: ${partial}` : state;
}

const passVerb = (count: number) => (count === 1 ? "passes" : "pass");

/** As `describe`, just after the tests near a change have had their turn. */
export function describeNear(standing: Standing, isRunning: boolean): string {
  const { status, passingTests } = standing;
  if (!passingTests) return isRunning && status !== "failed" ? "running in the background" : describe(standing);

  const near = `${counted(passingTests, "test")} near the change ${passVerb(passingTests)}`;
  return `${near}; the whole suite ${isRunning ? "is running" : "has not run"}`;
}

function describeStatus({ check, status, because, receipt, changed }: Standing, named: boolean): string {
  if (check.doubt) return UNTRUSTED[check.doubt];
  if (because === "uncovered") return `its inputs match no file: ${listOf(check.inputs)}`;
  if (because === "redefined") return "not run since its definition changed";
  if (because === "unseen") return "there was no time to look at all that it used";
  if (because === "used") return `not run since ${listOf(changed)} changed`;
  if (because === "disturbed")
    return `${receipt?.outcome === "passed" ? "no proof" : "failed, but is no proof"}, as ${listOf(changed)} changed while it ran`;

  const files = changed.length > 0 ? counted(changed.length, "file") : "many files";
  if (status === "stale" || (!receipt && changed.length > 0))
    return `not run since ${files} changed${named && changed.length > 0 ? `: ${listOf(changed)}` : ""}`;
  return receipt ? describeRun(receipt) : "never run";
}

function describeRun({ outcome, cause, duration, tests, exitCode }: Receipt): string {
  if (outcome === "blocked") return `blocked: ${plain(cause ?? "", 200)}`;
  if (outcome === "timeout") return `timed out after ${formatDuration(duration)}`;
  if (outcome === "passed") return `passed${tests?.passed ? ` (${counted(tests.passed, "test")})` : ""}`;
  if (!tests?.failed) return exitCode === null ? "failed: it was killed" : `failed with exit code ${exitCode}`;

  const unnamed = tests.failed > tests.failing.length ? `${counted(tests.failed, "test")}, among them ` : "";
  return `failed: ${tests.failing.length > 0 ? unnamed + listOf(tests.failing) : counted(tests.failed, "test")}`;
}

function commandOf({ run, cwd }: Check): string {
  return quote(redact(run), 300) + (cwd === "" ? "" : ` in ${plain(cwd)}`);
}

export function introduction(checks: readonly Check[], program: string): string {
  const names = listOf(
    checks.map(({ name }) => name),
    8,
  );
  return `${TAG} This project's checks are ${names}. "${program} check [NAME...]" runs those that are not known to pass on the present files, and records the true result even if you pipe it or run it in the background.`;
}

export function statusList(
  standings: readonly Standing[],
  findingsOf?: (standing: Standing) => readonly Finding[],
): string {
  const remarkOn = (standing: Standing) => {
    if (standing.status === "passed") return findingsOf?.(standing).length ? " with findings" : "";
    return standing.partial ? " (partial run)" : "";
  };
  return listOf(
    standings.map((standing) => `${standing.check.name} ${standing.status}${remarkOn(standing)}`),
    8,
  );
}

export function pushNote(standings: readonly Standing[], program: string): string {
  return `${TAG} You are pushing work that is not proven: ${statusList(standings)}. Run "${program} check", or tell the user.`;
}

export function unpushedNote(files: readonly string[]): string {
  return `${TAG} The checks passed with changes that you have not pushed, since they are not committed: ${listOf(files)}. Commit them, or tell the user.`;
}

export function findingNotice({ message }: Finding): string {
  return `${TAG} Finding: ${message}`;
}

/** `earlier`: what a run on the starting files says of this failure, if there is one. */
export interface Look {
  readonly standing: Standing;
  readonly earlier?: "same" | "different";
  /** Whether someone else may have changed the files since that run. */
  readonly isShared?: boolean;
  readonly findings: readonly Finding[];
  /** Whether the agent has said that it passes. */
  readonly isClaimed?: boolean;
  /** What the background run has yet to try. */
  readonly onTrial?: keyof typeof TRIALS;
  readonly hindrance?: keyof typeof HINDRANCES;
  /** For how long the tests nearest the change ran, if they were ended and none has passed. The code may hang. */
  readonly stalledFor?: number;
}

/** Why neither a stop nor the background run proves a check, and when a person should. */
const HINDRANCES = {
  "untimed build": ["It builds, and a stop starts no build that has never been timed.", "once"],
  build: ["It builds, so the background run cannot prove it.", "for that"],
  "too long": ["It takes over 15 minutes.", "before you push"],
} as const;

export const TRIALS = { expectation: "the tests as they were", suppression: "it without the new suppressions" };

const noveltyOf = ({ isShared }: Look) => (isShared ? "new since this work began" : "new with this work");

function adviceOn({ standing, hindrance }: Look): string {
  if (!hindrance) return "";

  const [why, when] = HINDRANCES[hindrance];
  return `. ${why} Run \`holdstrue check ${plain(shellQuote(standing.check.name))}\` ${when}.`;
}

/** For the agent, when it is sent back. `asked` pairs each check that it must run with the command for it. */
export function sendBack(
  failures: readonly Look[],
  asked: readonly { standing: Standing; command?: string }[],
  opening = "The work is not verified yet.",
): string {
  const failing = (excerpts: number) =>
    failures.flatMap((look, index) => {
      const { check, receipt } = look.standing;
      const { earlier } = look;
      if (!receipt) return [];

      const names = (receipt.tests?.failing ?? []).map((name) => `  - ${plain(name, 160)}`);
      const how = names.length > 0 ? "failed. Failing tests:" : `${describeRun(receipt)}.`;
      const excerpt = receipt.excerpt.split("\n").map((line) => `  | ${line}`);
      return [
        `${plain(check.name)} (${commandOf(check)}) ${how}`,
        ...names.slice(0, 8),
        ...(names.length > 8 ? [`  and ${names.length - 8} more`] : []),
        ...(index < excerpts && receipt.excerpt ? excerpt : []),
        ...(receipt.part ? ["Only some of its tests have run, so more may fail."] : []),
        ...(earlier === "different" ? [`This failure is ${noveltyOf(look)}.`] : []),
        ...(earlier === "same" ? ["It failed so before this turn too, but you have said that it passes."] : []),
      ];
    });
  const requests = asked.map(({ standing, command }) => {
    const run =
      command === undefined ? `${commandOf(standing.check)} as it stands, with no pipe or filter` : `"${command}"`;
    return `${plain(standing.check.name)}: ${describe(standing)}. Run ${run}.`;
  });
  const closing =
    failures.length > 0
      ? [
          "Fix the cause. Do not weaken a test or a check. If the failure is not yours or you cannot fix it, tell the user so.",
        ]
      : [];
  const advice = sandboxAdvice([...failures, ...asked].map(({ standing }) => standing));

  for (let excerpts = failures.length; ; excerpts--) {
    const text = [`${TAG} ${opening}`, ...failing(excerpts), ...requests, ...closing, ...advice].join("\n");
    if (text.length <= MAX_RETURN || excerpts === 0) return text;
  }
}

export function untoldFailures(failures: readonly Look[]): string {
  return sendBack(failures, [], "When you last stopped, the work was not verified.");
}

function sandboxAdvice(standings: readonly Standing[]): string[] {
  const mayBeCause = standings.some(({ status, receipt }) => /failed|blocked/.test(status) && receipt?.inLentSandbox);
  return mayBeCause ? [IN_OWN_SANDBOX] : [];
}

/** For the user, when the agent stops. `running` names the checks that go on in the background. */
export function verdictOn(looks: readonly Look[], running: readonly string[]): string {
  const passed = looks.every(({ standing }) => standing.status === "passed");
  const clean = looks.every(({ findings }) => findings.length === 0);
  const isSettled = looks.every(({ onTrial }) => !onTrial);
  const lines = looks.map((look) => {
    const { standing, earlier, findings, stalledFor, onTrial } = look;
    const isRunning = standing.status !== "passed" && running.includes(standing.check.name);
    const trial = onTrial && standing.status === "passed" ? `; the background run is trying ${TRIALS[onTrial]}` : "";
    const state =
      standing.status === "passed" && findings.length > 0 ? "passed with findings" : describeNear(standing, isRunning);
    const age =
      earlier === "same" ? "; it failed so before this turn too" : earlier ? `; this is ${noveltyOf(look)}` : "";
    const rest = isRunning ? "; the whole suite is running" : "";
    const stall = stalledFor ? `; the tests near the change did not end in ${formatDuration(stalledFor)}` : "";
    const more = standing.status === "failed" ? age + rest : trial + stall + adviceOn(look);
    return `${plain(standing.check.name)}: ${state}${more}`;
  });
  if (passed && clean && isSettled) return `${TAG} Verified. ${lines.join("; ")}`;

  const mayYetPass = ({ standing: { check, status } }: Look) =>
    status === "passed" || (status !== "failed" && running.includes(check.name));
  const unverified = looks.every(mayYetPass) ? "This work is not verified yet." : "This work is unverified.";
  const findings = [...new Set(looks.flatMap((look) => look.findings.map(({ message }) => message)))];
  const more = findings.length - MAX_FINDINGS;
  return [
    `${TAG} ${passed && !clean ? "The checks pass, but with findings." : unverified}`,
    ...lines,
    ...findings.slice(0, MAX_FINDINGS).map((message) => `Finding: ${message}`),
    ...(more > 0 ? [`\`holdstrue check --status\` lists ${more} more.`] : []),
  ].join("\n");
}

/** For an agent that has asked for the checks. Those that are not among `run`, it must run itself. */
export function checkReport(looks: readonly Look[], run: readonly Check[]): string {
  const lines = looks.flatMap(({ standing, findings }) => {
    const { check, status, receipt } = standing;
    const excerpt = /failed|blocked/.test(status) && receipt?.excerpt ? receipt.excerpt.split("\n") : [];
    return [
      `${plain(check.name)}: ${describe(standing, true)}${status === "passed" && findings.length > 0 ? ", with findings" : ""}`,
      ...excerpt.map((line) => `  | ${line}`),
      ...findings.slice(0, MAX_FINDINGS).map(({ message }) => `  Finding: ${message}`),
      ...(run.includes(check) || /passed|unknown/.test(status)
        ? []
        : [`  It may run only in your shell. Run ${commandOf(check)} as it stands, with no pipe or filter.`]),
    ];
  });
  return [...lines, ...sandboxAdvice(looks.map(({ standing }) => standing))].join("\n");
}
