import { existsSync, mkdirSync, writeFileSync } from "node:fs";
import { basename, dirname, extname, join, resolve } from "node:path";
import { DEFAULT_CONFIG } from "../../config/config.ts";
import { suggestion } from "../../config/suggestion.ts";
import { MAX_YAML_BYTES } from "../../config/yaml.ts";
import { ARMS, type Arm } from "../../eval/arms.ts";
import { type Entry, type Experiment, gradeUntouched } from "../../eval/episode.ts";
import { claimFolder, type Episode, readJournal } from "../../eval/journal.ts";
import { costOf } from "../../eval/measures.ts";
import { entryFor, playAll, resultsIn, slotsOf, spentIn } from "../../eval/schedule.ts";
import { MAX_REPEATS } from "../../eval/schema.ts";
import { type Problem, readSuite, type Suite } from "../../eval/suite.ts";
import { summarise } from "../../eval/summary.ts";
import { isAgentsShell } from "../../hosts/caller.ts";
import { commandDriver } from "../../hosts/drivers/command-driver.ts";
import { packagePath, thisProgram } from "../../program.ts";
import { agentNames, type Player, playerNamed } from "../../runner/agents.ts";
import { shellQuote } from "../../shell/quote.ts";
import { lockTask } from "../../tasks/lock.ts";
import { counted } from "../../text/numbers.ts";
import { listOf, quote } from "../../text/plain.ts";
import { realPath } from "../../workspace/files.ts";
import { homeFolder } from "../../workspace/home.ts";
import { checkPlace, shown } from "../../workspace/user-files.ts";
import { sourceAt } from "../terminal/input.ts";
import { interruption } from "../terminal/invocation.ts";
import { StatusLine } from "../terminal/progress.ts";
import type { Report } from "../terminal/report.ts";
import { aligned } from "../terminal/table.ts";
import { describeEpisode, isScripted, reportOn } from "./eval-report.ts";

export interface EvalOptions {
  readonly agent?: string;
  readonly maxCost?: number;
  readonly arm?: readonly Arm[];
  readonly task?: readonly string[];
  readonly repeats?: number;
  readonly jobs: number;
  readonly out?: string;
  readonly dryRun?: boolean;
  readonly unsandboxedChecks?: boolean;
}

const EXAMPLE = "example";
const WHEREABOUTS = /^(OLDPWD|INIT_CWD|npm_(package_.*|lifecycle_.*|config_local_prefix))$/;

export async function evaluate(written: string, options: EvalOptions): Promise<Report> {
  const isExample = written === EXAMPLE && !existsSync(written);
  const path = realPath(isExample ? packagePath("examples/eval/suite.yaml") : resolve(written));
  const suite = readSuite(sourceAt(path, MAX_YAML_BYTES, shown(path)), path);
  const player = playerFor(suite, options.agent);
  const tasks = tasksIn(suite, options.task);
  if (!options.dryRun) assertMayPlay(suite, player, options);

  const beside = isExample ? resolve(EXAMPLE) : join(dirname(path), basename(path, extname(path)));
  const results = realPath(resolve(options.out ?? join(`${beside}-results`, encodeURIComponent(player.name))));
  checkPlace(results, "folder");
  claimFolder(results);
  const release = lockTask(results, "eval");
  if (!release) throw new Error(`Another \`holdstrue eval\` is writing to ${shown(results)}.`);

  try {
    mkdirSync(join(results, "repositories"), { recursive: true });
    for (const folder of ["repositories", "tasks"]) writeFileSync(join(results, folder, ".gitignore"), "*\n");

    // These say where `eval` was started, which is often the suite's folder.
    for (const name of Object.keys(process.env)) if (WHEREABOUTS.test(name)) delete process.env[name];

    const experiment = { suite, player, results, program: thisProgram(), home: homeFolder(), signal: interruption() };
    const entries = tasks.map((problem) => entryFor(experiment, problem));
    return await (options.dryRun ? tryChecks(experiment, entries) : play(experiment, entries, options));
  } finally {
    release();
  }
}

function playerFor({ agents, path }: Suite, name = agents[0]?.name): Player {
  const config = { ...DEFAULT_CONFIG, agents };
  const names = agentNames(config);
  if (name === undefined) throw new Error(`Name the agent with --agent. The agents are ${listOf(names, 10)}.`);
  if (!names.includes(name)) throw new Error(`There is no agent ${quote(name)}. ${suggestion(name, names, "agents")}`);

  const player = playerNamed(name, config);
  // A variable of the shell's own, which the agent's processes do not inherit.
  const inSuite = player.command && commandDriver(`SUITE=${shellQuote(dirname(path))}\n${player.command}`);
  return inSuite ? { ...player, driver: inSuite } : player;
}

function tasksIn({ tasks }: Suite, wanted: readonly string[] | undefined): readonly Problem[] {
  const names = tasks.map(({ name }) => name);
  const unknown = wanted?.find((name) => !names.includes(name));
  if (unknown !== undefined)
    throw new Error(`The suite has no task ${quote(unknown)}. ${suggestion(unknown, names, "tasks")}`);
  return tasks.filter(({ name }) => wanted?.includes(name) ?? true);
}

function assertMayPlay(
  { sandbox, path }: Suite,
  player: Player,
  { maxCost, repeats = 1, unsandboxedChecks }: EvalOptions,
): void {
  if (repeats > MAX_REPEATS) throw new Error(`--repeats must be at most ${MAX_REPEATS}.`);
  if (maxCost === undefined && !isScripted(player))
    throw new Error("Each episode spends money on a model. Say how many dollars all may take, with --max-cost.");
  if (sandbox !== undefined || !player.driver.sandboxes(dirname(path), homeFolder())) return;

  if (!unsandboxedChecks || isAgentsShell())
    throw new Error(
      `${player.name} works in a sandbox, but the hidden checks would run its code outside that. A person can allow it with --unsandboxed-checks, or set "sandbox:" in the suite.`,
    );
}

async function tryChecks(experiment: Experiment, entries: readonly Entry[]): Promise<Report> {
  const tasks = [];
  for (const entry of entries) {
    const graded = await gradeUntouched(experiment, entry);
    if (experiment.signal.aborted) return { data: { tasks }, lines: [], exitCode: experiment.signal.reason };

    const passing = graded.flatMap(({ name, passed }) => (passed ? name : []));
    const missing = graded.flatMap(({ name, isMissing }) => (isMissing ? name : []));
    tasks.push({ name: entry.problem.name, commit: entry.origin.commit, checks: graded.length, passing, missing });
  }

  const solved = tasks.filter(({ checks, passing }) => passing.length === checks).map(({ name }) => name);
  const broken = tasks.flatMap(({ name, missing }) => missing.map((check) => `${check} of ${name}`));
  const rows = tasks.map(({ name, checks, passing }) => [name, `${checks}`, passing.join(", ") || "none"]);
  return {
    data: { tasks },
    lines: [
      ...aligned([["Task", "Hidden checks", "Passing before any work"], ...rows], true),
      ...(solved.length > 0 ? [`An agent that does nothing would pass ${listOf(solved, 10)}.`] : []),
      ...(broken.length > 0 ? [`A command was not found in ${listOf(broken, 10)}.`] : []),
      `See that the others fail for the right reason, in ${shown(experiment.results)}/episodes/TASK.untouched/checks.log.`,
    ],
    exitCode: solved.length + broken.length > 0 ? 1 : 0,
  };
}

async function play(experiment: Experiment, entries: readonly Entry[], options: EvalOptions): Promise<Report> {
  const { suite, results, signal } = experiment;
  const { arm: arms = ARMS, repeats = suite.repeats, maxCost: cap, jobs } = options;
  const [slots, journal] = [slotsOf(entries, arms, repeats), readJournal(results)];
  function counting(): Episode[] {
    const resultOf = resultsIn(journal);
    return slots.flatMap((slot) => resultOf(slot) ?? []);
  }

  const line = new StatusLine(
    () =>
      `${counting().length} of ${counted(slots.length, "episode")} played, $${spentIn(journal, suite).toFixed(2)} spent`,
  );
  const earlier = counting().length;
  if (earlier > 0) line.tell([`Played in earlier runs, and kept: ${counted(earlier, "episode")}.`]);
  const onEpisode = (episode: Episode) => line.tell([describeEpisode(episode)]);
  const stopped = await playAll(experiment, { slots, journal, cap, jobs, onEpisode }).finally(() => line.finish());

  const episodes = counting().map((episode) => ({ ...episode, cost: costOf(episode, suite.prices) }));
  const summary = summarise(
    entries.map(({ problem }) => problem),
    arms,
    repeats,
    episodes,
  );
  const report = reportOn(experiment, summary, episodes, {
    planned: slots.length,
    spent: spentIn(journal, suite),
    stopped,
  });
  return { ...report, exitCode: signal.aborted ? signal.reason : episodes.length < slots.length ? 1 : 0 };
}
