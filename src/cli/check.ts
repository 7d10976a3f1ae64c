import { listOf } from "../basis/plain.ts";
import { CONFIG_FILE } from "../config/config.ts";
import { findingsFor, runsTests } from "../evidence/findings.ts";
import { matcherOf } from "../evidence/patterns.ts";
import { type Proof, prove } from "../evidence/prove.ts";
import type { Runner } from "../evidence/receipt.ts";
import { type Execution, RUNNING_VARIABLE } from "../evidence/run.ts";
import { chooseChecks, type RunningAll, runAll } from "../evidence/run-all.ts";
import { scan, scanAlongside } from "../evidence/scan.ts";
import type { Site } from "../evidence/site.ts";
import { judge } from "../evidence/standing.ts";
import { startFor } from "../evidence/start.ts";
import { agentOf } from "../hosts/agent-shell.ts";
import { type Outcome, reportChecks } from "./check-report.ts";
import { siteOf } from "./config.ts";
import { interruption } from "./interruption.ts";
import { Narrator } from "./narrator.ts";
import { currentWorktree, type Report } from "./report.ts";

export interface CheckOptions {
  readonly force?: boolean;
  readonly status?: boolean;
  readonly prove?: boolean;
  readonly base?: string;
  readonly markdown?: boolean;
  readonly json?: boolean;
}

export async function check(names: readonly string[], options: CheckOptions): Promise<Report> {
  const site = siteOf(currentWorktree());
  const { config, worktree } = site;
  if (config.problem && !options.json) throw new Error(config.problem);
  if (!options.status && process.env[RUNNING_VARIABLE] === worktree.root)
    throw new Error(
      `A check has started \`holdstrue check\`, which would never end. In ${CONFIG_FILE}, name the tool itself.`,
    );

  const { listed, wanted } = chooseChecks(config, names);
  const agent = agentOf(process.env);
  const start = startFor(site, options.base, agent);
  if (options.prove && start.commit === undefined)
    throw new Error("--prove needs earlier code, and there is no commit yet.");

  const signal = options.status ? new AbortController().signal : interruption();
  const narrator = new Narrator(options.json || options.markdown ? process.stderr : process.stdout);
  const execution: Execution = { signal, onOutput: (chunk) => narrator.pass(chunk) };

  const by: Runner = agent ? { kind: "agent", ...agent } : { kind: "person" };
  const running = { ...execution, ...narration(site, narrator), by, force: options.force };
  const ran = await runAll(site, options.status ? [] : wanted, performance.timeOrigin, running);

  let proofs: Proof[] | undefined;
  if (options.prove && start.commit !== undefined && !signal.aborted) {
    const runnable = wanted.filter(({ doubt }) => !doubt);
    const judged = judge(site, scan(site));
    const testers = runnable.filter((each) => runsTests(each, judged));
    narrator.say(`the changed tests, on the code of ${start.commit.slice(0, 9)}`);
    proofs = await prove(site, testers.length > 0 ? testers : runnable, start.commit, execution);
  }
  narrator.finish();

  const present = await scanAlongside(site);
  const judged = judge(site, present);
  const findingsOf = findingsFor(site, present, judged, start);
  const outcomes = listed.map((each): Outcome => {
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
    };
  });
  const report = reportChecks(site, { outcomes, proofs, base: start.commit }, options.markdown === true);
  if (!signal.aborted) return report;

  const lines = [...report.lines, "Interrupted. A run that was cut short changes no status."];
  return { ...report, lines, data: { ...report.data, ok: false }, exitCode: signal.reason };
}

function narration({ shelf }: Site, narrator: Narrator): Pick<RunningAll, "onStart" | "onWait" | "onShared"> {
  return {
    onStart: ({ name, run }, because) =>
      narrator.say(
        `${name}: ${because.length > 0 ? `once more, to see whether it wrote ${listOf(because)} itself` : run.replaceAll("\n", " ⏎ ")}`,
      ),
    onWait: ({ name }) => narrator.say(`${name}: waiting for the run that another process has begun`),
    onShared: (receipt) => narrator.replay(shelf, receipt),
  };
}
