import { CONFIG_FILE } from "../../config/config.ts";
import { runningInBackground } from "../../evidence/background/control.ts";
import type { Runner } from "../../evidence/checks/receipt.ts";
import { type Execution, RUNNING_VARIABLE } from "../../evidence/checks/run.ts";
import { chooseChecks, type RunningAll, runAll } from "../../evidence/checks/run-all.ts";
import { runsTests } from "../../evidence/checks/runs-tests.ts";
import { judge } from "../../evidence/checks/standing.ts";
import { uncommittedBehind } from "../../evidence/checks/uncommitted.ts";
import { findingsFor } from "../../evidence/findings/findings.ts";
import { prove, type TestProof } from "../../evidence/findings/prove.ts";
import { type Trying, tryDoubts } from "../../evidence/findings/try.ts";
import { startFor } from "../../evidence/stop/start.ts";
import { TRIALS } from "../../evidence/text.ts";
import { agentOf } from "../../hosts/agent-shell.ts";
import { repoOf } from "../../session/open-repo.ts";
import { listOf } from "../../text/plain.ts";
import { matcherOf } from "../../tree/patterns.ts";
import type { Repo } from "../../tree/repo.ts";
import { latestScan, scan } from "../../tree/scan.ts";
import { interruption, invocation } from "../terminal/invocation.ts";
import { currentWorktree, type Report } from "../terminal/report.ts";
import { CheckOutput } from "./output.ts";
import { runRelatedOf, withSuites } from "./related.ts";
import { type CheckRow, reportChecks } from "./report.ts";

export interface CheckOptions {
  readonly force?: boolean;
  readonly status?: boolean;
  readonly related?: boolean;
  readonly prove?: boolean;
  readonly base?: string;
  readonly markdown?: boolean;
  readonly json?: boolean;
}

export async function check(names: readonly string[], options: CheckOptions): Promise<Report> {
  const repo: Repo = { ...repoOf(currentWorktree()), environment: "shell" };
  const { config, worktree } = repo;
  if (config.problem && !options.json) throw new Error(config.problem);
  if (!options.status && process.env[RUNNING_VARIABLE] === worktree.root)
    throw new Error(
      `A check has started \`holdstrue check\`, which would never end. In ${CONFIG_FILE}, name the tool itself.`,
    );

  const chosen = chooseChecks(config, names);
  const wanted = options.related ? withSuites(repo, chosen.wanted, names.length > 0) : chosen.wanted;
  const listed = options.related ? wanted : chosen.listed;
  const agent = agentOf(process.env);
  const start = startFor(repo, options.base, agent);
  if (options.prove && start.commit === undefined)
    throw new Error("--prove needs earlier code, and there is no commit yet.");

  const signal = options.status ? new AbortController().signal : interruption();
  const { stdout, stderr, startedAt } = invocation();
  const output = new CheckOutput(options.json || options.markdown ? stderr : stdout);
  const execution: Execution = { signal, onOutput: (chunk) => output.pass(chunk) };

  const by: Runner = agent ? { kind: "agent", ...agent } : { kind: "person" };
  const running = { ...execution, ...announcements(repo, output), by, force: options.force };
  const ran = options.related
    ? await runRelatedOf(repo, wanted, start, running)
    : await runAll(repo, options.status ? [] : wanted, startedAt, running);

  let isScanOld = options.prove || (options.related && ran.size > 0);
  if (!options.status && !options.related) {
    const onTrial: Trying["onTrial"] = ({ name }, kind) => {
      isScanOld = true;
      output.say(`${name}: trying ${TRIALS[kind]}, in a copy`);
    };
    await tryDoubts(repo, start, latestScan(repo), wanted, { signal, onTrial });
  }

  let proofs: TestProof[] | undefined;
  if (options.prove && start.commit !== undefined && !signal.aborted) {
    const runnable = wanted.filter(({ doubt }) => !doubt);
    const judged = judge(repo, scan(repo));
    const testers = runnable.filter((each) => runsTests(each, judged));
    output.say(`the changed tests, on the code of ${start.commit.slice(0, 9)}`);
    proofs = await prove(repo, testers.length > 0 ? testers : runnable, start.commit, execution);
  }
  output.finish();

  const present = isScanOld ? scan(repo) : latestScan(repo);
  const judged = judge(repo, present);
  const findingsOf = findingsFor(repo, present, judged, start);
  const inBackground = runningInBackground(repo).map(({ check }) => check);
  const outcomes = listed.map((each): CheckRow => {
    const standing = judged.standingOf(each);
    const unmatched = each.inputs.filter(
      (pattern) => !pattern.startsWith("!") && !present.some(matcherOf([pattern], each.cwd)),
    );
    return {
      standing,
      unmatched,
      findings: findingsOf(standing),
      ran: ran.has(each.name),
      wanted: wanted.includes(each),
      running: inBackground.includes(each.name),
      part: options.related ? (judged.partsOn(each, present.tree)[0] ?? null) : undefined,
    };
  });
  const uncommitted = options.markdown
    ? uncommittedBehind(
        repo,
        present,
        outcomes.map(({ standing }) => standing),
      )
    : [];
  const report = reportChecks(repo, { outcomes, proofs, base: start.commit, uncommitted }, options.markdown === true);
  if (!signal.aborted) return report;

  const lines = [...report.lines, "Interrupted. A run that was cut short changes no status."];
  return { ...report, lines, data: { ...report.data, ok: false }, exitCode: signal.reason };
}

function announcements(
  { evidenceStore }: Repo,
  output: CheckOutput,
): Pick<RunningAll, "onStart" | "onWait" | "onShared"> {
  return {
    onStart: ({ name, run }, because) =>
      output.say(
        `${name}: ${because.length > 0 ? `once more, to see whether it wrote ${listOf(because)} itself` : run.replaceAll("\n", " ⏎ ")}`,
      ),
    onWait: ({ name }) => output.say(`${name}: waiting for the run that another process has begun`),
    onShared: (receipt) => output.replay(evidenceStore, receipt),
  };
}
