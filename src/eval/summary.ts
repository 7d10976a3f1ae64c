/** What the episodes come to. Null stands for a figure that they cannot give. */
import type { Arm } from "./arms.ts";
import type { Episode } from "./journal.ts";
import { LENGTHS, type Length } from "./schema.ts";
import { holm, mean, signFlipTest, variance, wilsonInterval } from "./statistics.ts";
import type { SuiteTask } from "./suite.ts";

type ScoredTask = Pick<SuiteTask, "name" | "length" | "hidden">;

/** One task in one arm, with at least one episode. */
interface Cell {
  readonly task: ScoredTask;
  readonly episodes: readonly Episode[];
  readonly rate: number;
  readonly share: number;
}

export const hasPassed = ({ checks }: Episode) => checks.every(({ passed }) => passed);

/** By the weights that the suite has now. */
function shareOf({ hidden }: ScoredTask, { checks }: Episode): number {
  const weightOf = (all: ScoredTask["hidden"]) => all.reduce((sum, { weight }) => sum + weight, 0);
  const passed = hidden.filter(({ name }) => checks.some((check) => check.name === name && check.passed));
  return weightOf(passed) / weightOf(hidden);
}

function cellsOf(tasks: readonly ScoredTask[], all: readonly Episode[], arm: Arm): Cell[] {
  return tasks.flatMap((task) => {
    const episodes = all.filter((episode) => episode.arm === arm && episode.task === task.name);
    const rate = mean(episodes.map((each) => Number(hasPassed(each))));
    const share = mean(episodes.map((each) => shareOf(task, each)));
    return rate === undefined || share === undefined ? [] : { task, episodes, rate, share };
  });
}

const meanOf = (cells: readonly Cell[], measure: (cell: Cell) => number | undefined) =>
  mean(cells.flatMap((cell) => measure(cell) ?? [])) ?? null;

/** pass^k counts only the tasks that have had all their repeats. */
function reliabilityOf(cells: readonly Cell[], repeats: number) {
  return {
    tasks: cells.length,
    passAt1: meanOf(cells, ({ rate }) => rate),
    passHatK: meanOf(cells, ({ episodes, rate }) => (episodes.length === repeats ? Number(rate === 1) : undefined)),
    gds: meanOf(cells, ({ share }) => share),
  };
}

function vafOf(cells: readonly Cell[]): number | null {
  const spread = (...lengths: Length[]) =>
    variance(cells.flatMap(({ task, rate }) => (lengths.includes(task.length) ? rate : [])));
  const long = spread("long", "very-long");
  const short = spread("short");
  // Equal rates can leave a trace of floating point.
  return long !== undefined && short !== undefined && short > 1e-12 ? long / short : null;
}

function armOf(arm: Arm, cells: readonly Cell[], repeats: number) {
  const episodes = cells.flatMap((cell) => cell.episodes);
  const whole = reliabilityOf(cells, repeats);
  const each = (key: "turns" | "tokens" | "cost" | "time" | "calls") =>
    meanOf(cells, (cell) => mean(cell.episodes.flatMap((episode) => episode[key] ?? [])));
  const said = (key: keyof Episode["said"]) => episodes.reduce((sum, episode) => sum + episode.said[key], 0);
  const onsets = episodes.flatMap(({ meltdown }) => meltdown ?? []).sort((a, b) => a - b);
  const middle = onsets.slice((onsets.length - 1) >> 1, (onsets.length >> 1) + 1);
  return {
    arm,
    episodes: episodes.length,
    ...whole,
    interval: whole.passAt1 === null ? null : wilsonInterval(whole.passAt1, cells.length),
    vaf: vafOf(cells),
    meltdown: { episodes: onsets.length, onset: mean(middle) ?? null },
    mean: {
      turns: each("turns"),
      tokens: each("tokens"),
      cost: each("cost"),
      time: each("time"),
      calls: each("calls"),
    },
    said: { notice: said("notice"), reuse: said("reuse"), nudge: said("nudge"), hold: said("hold") },
    lengths: LENGTHS.flatMap((length) => {
      const own = cells.filter(({ task }) => task.length === length);
      return own.length > 0 ? { length, ...reliabilityOf(own, repeats) } : [];
    }),
  };
}

function comparisonsOf(arms: readonly { arm: Arm; cells: readonly Cell[] }[]) {
  const pairs = arms.flatMap((against, index) =>
    arms.slice(index + 1).flatMap(({ arm, cells }) => {
      const rates = new Map(against.cells.map(({ task, rate }) => [task, rate]));
      const differences = cells.flatMap(({ task, rate }) => (rates.has(task) ? rate - (rates.get(task) ?? 0) : []));
      const difference = mean(differences);
      if (difference === undefined) return [];

      const [better, worse] = [1, -1].map((sign) => differences.filter((each) => Math.sign(each) === sign).length);
      return {
        arm,
        against: against.arm,
        tasks: differences.length,
        better,
        worse,
        difference,
        p: signFlipTest(differences),
      };
    }),
  );
  const adjusted = holm(pairs.map(({ p }) => p));
  return pairs.map((pair, index) => ({ ...pair, pHolm: adjusted[index] ?? 1 }));
}

/** `episodes` are results, of these tasks and repeats. */
export function summarise(
  tasks: readonly ScoredTask[],
  arms: readonly Arm[],
  repeats: number,
  episodes: readonly Episode[],
) {
  const all = arms.map((arm) => ({ arm, cells: cellsOf(tasks, episodes, arm) }));
  return { repeats, arms: all.map(({ arm, cells }) => armOf(arm, cells, repeats)), comparisons: comparisonsOf(all) };
}

export type EvalSummary = ReturnType<typeof summarise>;
