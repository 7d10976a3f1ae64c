import { CONFIG_FILE } from "../../config/config.ts";
import { logPathOf, type Receipt } from "../../evidence/checks/receipt.ts";
import type { Standing } from "../../evidence/checks/standing.ts";
import type { Finding } from "../../evidence/findings/findings.ts";
import type { TestProof } from "../../evidence/findings/prove.ts";
import { describe, describeNear } from "../../evidence/text.ts";
import { counted } from "../../text/numbers.ts";
import { listOf, plain } from "../../text/plain.ts";
import { redact } from "../../text/secrets.ts";
import { ago, formatDuration, iso } from "../../text/time.ts";
import type { Repo } from "../../tree/repo.ts";
import { shown } from "../../workspace/user-files.ts";
import type { Report } from "../terminal/report.ts";

export interface CheckRow {
  readonly standing: Standing;
  readonly findings: readonly Finding[];
  /** Those of its inputs that match no file, and so may be mistyped. */
  readonly unmatched: readonly string[];
  /** Whether it ran for this command. */
  readonly ran: boolean;
  /** False for a manual check that was not named. */
  readonly wanted: boolean;
  /** Whether the background run has it. */
  readonly running: boolean;
  /** With `--related`: its latest part on these files, or null if it has none. */
  readonly part?: Receipt | null;
}

interface CheckTable {
  readonly outcomes: readonly CheckRow[];
  readonly proofs: readonly TestProof[] | undefined;
  /** The commit at which the work began. */
  readonly base: string | undefined;
  /** For a table that is posted: the uncommitted files that its passes rest on. */
  readonly uncommitted?: readonly string[];
}

const MAX_FINDINGS = 30;

export function reportChecks(repo: Repo, results: CheckTable, markdown: boolean): Report {
  const { outcomes, proofs, base = null } = results;
  const { problem, trusted } = repo.config;
  const pass = outcomes.every((row) => !row.wanted || row.standing.status === "passed" || hasNoFailureNear(row));
  const ok = pass && (proofs === undefined || proofs.some(({ before }) => before === "failed"));
  const distrust = `${CONFIG_FILE} is not trusted as it stands. A person must read it and run \`holdstrue trust\`.`;

  return {
    data: { ok, checks: outcomes.map((each) => dataOf(repo, each)), base, trusted, proofs, problem },
    lines: markdown
      ? asMarkdown(results)
      : [
          ...asText(repo, results),
          ...(trusted ? [] : [distrust]),
          ...(proofs ? ["", ...proofLines(proofs, base)] : []),
        ],
    exitCode: ok ? 0 : 1,
    problem,
  };
}

/** Tests that were picked and gave no result are no reason for a yes. */
function hasNoFailureNear({ standing, part, ran }: CheckRow): boolean {
  if (part === undefined || !/stale|missing/.test(standing.status)) return false;
  return standing.passingTests !== undefined || (part ? part.outcome !== "blocked" : !ran);
}

function dataOf(repo: Repo, { standing, findings, ran, unmatched, running }: CheckRow): object {
  const { check, status, receipt, changed, partial = null, passingTests = null } = standing;
  return {
    name: check.name,
    status,
    findings,
    detail: describe(standing, true),
    when: check.when,
    ran,
    changed,
    unmatched,
    partial,
    passingTests,
    running,
    receipt: receipt ? receiptData(repo, receipt) : null,
  };
}

function receiptData({ evidenceStore }: Repo, receipt: Receipt): object {
  const { command, exitCode, outcome, duration, startedAt, by, tests = null, reportProblem } = receipt;
  const log = logPathOf(evidenceStore, receipt) ?? null;
  return {
    command,
    exitCode,
    outcome,
    part: receipt.part !== undefined,
    duration,
    startedAt: iso(startedAt),
    by,
    tests,
    reportProblem,
    log,
  };
}

function stateOf({ standing, findings }: CheckRow): string {
  if (standing.status === "passed" && findings.length > 0) return "passed with findings";
  return standing.status;
}

/** What `describe` says, without the status that stands before it. */
function detailOf(row: CheckRow): string {
  const { standing, wanted, running, part } = row;
  if (part !== undefined && /stale|missing/.test(standing.status)) return describeRelated(row);

  const detail = describe(standing, true)
    .replace(/^(passed|blocked|failed(?!,))(: | with | )?/, "")
    .replace(/^\((.*)\)$/, "$1");
  return [detail, running && "running in the background", !wanted && "it runs only by name"].filter(Boolean).join("; ");
}

function describeRelated({ standing, running, part, ran }: CheckRow): string {
  if (standing.passingTests) return describeNear(standing, running);
  if (part?.outcome === "blocked") return `the tests near the change could not run: ${plain(part.cause ?? "", 200)}`;
  if (part) return "nothing failed near the change; the whole suite has not run";
  return ran ? "the tests near the change gave no result" : "no test is near a change; the whole suite has not run";
}

function runOf({ status, receipt }: Standing): string {
  if (!receipt || status === "stale" || receipt.outcome === "timeout") return "";

  const { kind, host } = receipt.by;
  const who = {
    agent: `the agent (${host})`,
    person: "a person",
    "stop guard": "the stop guard",
    background: "the background run",
    task: "its task",
  }[kind];
  return `${formatDuration(receipt.duration)}, run by ${who}`;
}

function asText(repo: Repo, { outcomes }: CheckTable): string[] {
  const widthOf = (texts: string[]) => Math.max(...texts.map(({ length }) => length));
  const names = widthOf(outcomes.map(({ standing }) => standing.check.name));
  const states = widthOf(outcomes.map(stateOf));

  return outcomes.flatMap((outcome) => {
    const { standing, findings, ran, unmatched } = outcome;
    const { check, receipt, status, because } = standing;
    const age =
      receipt &&
      runOf(standing) &&
      (ran ? formatDuration(receipt.duration) : `${runOf(standing)} ${ago(receipt.startedAt + receipt.duration)}`);
    const detail = [detailOf(outcome), age].filter(Boolean).join("; ");
    const log = receipt && !ran && /failed|blocked/.test(status) ? logPathOf(repo.evidenceStore, receipt) : undefined;

    const notes = [
      ...findings.slice(0, MAX_FINDINGS).map(({ message }) => `finding: ${message}`),
      ...(findings.length > MAX_FINDINGS
        ? [`--json has ${counted(findings.length - MAX_FINDINGS, "more finding")}`]
        : []),
      ...(because === "disturbed" ? ['If the check itself writes these files, list them in its "outputs".'] : []),
      ...(status !== "stale" && receipt?.reportProblem ? [`note: ${receipt.reportProblem}`] : []),
      ...(unmatched.length > 0 && because !== "uncovered"
        ? [`note: no file matches the input ${listOf(unmatched)}`]
        : []),
      ...(log ? [`log: ${shown(log)}`] : []),
    ];
    return [
      `${check.name.padEnd(names)}  ${stateOf(outcome).padEnd(states)}  ${detail}`.trimEnd(),
      ...notes.map((note) => `  ${note}`),
    ];
  });
}

const ON_OLD_CODE: Readonly<Record<TestProof["before"], string>> = {
  failed: "fails there",
  passed: "passes there too, so it proves nothing",
  unknown: "unknown",
};

function proofText({ file, test, before, detail }: TestProof): string {
  return `${file}${test === null ? "" : `, "${test}"`}: ${ON_OLD_CODE[before]}${detail ? ` (${detail})` : ""}`;
}

function proofLines(proofs: readonly TestProof[], base: string | null, item = (text: string) => `  ${text}`): string[] {
  const commit = base?.slice(0, 9);
  if (proofs.length === 0) return [`No test has changed since ${commit}. --base names another commit to compare with.`];
  return [`The changed tests, on the code of ${commit}:`, ...proofs.map((proof) => item(proofText(proof)))];
}

/** Text from tools and tests stays text: no markup, no link and no mention. */
function escaped(text: string): string {
  return plain(text, 500)
    .replace(/[\\`*_[\]<>|~&$]/g, "\\$&")
    .replace(/[@#](?=\w)|:(?=\/\/)/g, "$&<!-- -->");
}

function asMarkdown({ outcomes, proofs, base, uncommitted = [] }: CheckTable): string[] {
  const rows = outcomes.map((outcome) => {
    const { check } = outcome.standing;
    const details = [detailOf(outcome), runOf(outcome.standing)].filter(Boolean).join("; ");
    return `| ${[check.name, stateOf(outcome), redact(check.run), details].map(escaped).join(" | ")} |`;
  });
  const findings = outcomes.flatMap(({ standing, findings }) =>
    findings.map(({ message }) => `- ${escaped(`${standing.check.name}: ${message}`)}`),
  );

  return [
    "### Checks",
    "",
    "| Check | Status | Command | Details |",
    "| --- | --- | --- | --- |",
    ...rows,
    ...(uncommitted.length > 0
      ? ["", escaped(`These passes rest on changes that are not committed: ${listOf(uncommitted, 10)}.`)]
      : []),
    ...(findings.length > 0 ? ["", `Findings${base ? ` since ${base.slice(0, 9)}` : ""}:`, ...findings] : []),
    ...(proofs ? ["", ...proofLines(proofs, base ?? null, (text) => `- ${escaped(text)}`)] : []),
  ];
}
