import { counted } from "../text/numbers.ts";
import { byPolicy, POLICY_TITLES, type PolicyName } from "./policies.ts";
import type { ReplayedRun } from "./replay.ts";
import { type ReplayTally, sumOf } from "./tally.ts";

/** A run with this many steps is a long one. */
const LONG_STEPS = 100;
/** With fewer runs than this, a format's figure says little. */
const MANY_RUNS = 20;

export const CAVEAT =
  "Replay holds the model's behaviour fixed: it measures bytes, not pass rates. A real model would have answered holdstrue.";

const share = (part: number, whole: number, ofNothing = 0) => (whole === 0 ? ofNothing : part / whole);

/** What is reported of one run, or of several pooled. */
export function figuresOf({ characters, cost, policies, ...counts }: ReplayTally) {
  const saving = (other: number) => share(cost.recorded - other, cost.recorded);
  const byName = byPolicy((name) => ({
    saving: saving(policies[name].cost),
    evicted: share(policies[name].evicted, characters.toolOutput),
    rereads: policies[name].rereads,
  }));
  return {
    ...counts,
    shellUnderstood: share(counts.shell.understood, counts.shell.calls, 1),
    staleShare: share(characters.stale, characters.input),
    cost: Math.round(cost.recorded),
    viewCost: share(cost.withText - cost.recorded, cost.recorded),
    reuseSaving: saving(cost.withReuse),
    collectSaving: byName.collect.saving,
    collectSavingByUsage: share(cost.byUsage - cost.collectedByUsage, cost.byUsage),
    policies: byName,
  };
}

export type Figures = ReturnType<typeof figuresOf>;

export interface ReplaySummary {
  readonly totals: Figures;
  readonly long: Figures;
  readonly formats: Readonly<Record<string, Figures>>;
}

export function summarise(runs: readonly ReplayedRun[]): ReplaySummary {
  const pooled = (test: (run: ReplayedRun) => boolean) => figuresOf(sumOf(runs.filter(test).map(({ tally }) => tally)));
  const formats = [...new Set(runs.map(({ format }) => format))];
  return {
    totals: pooled(() => true),
    long: pooled(({ tally }) => tally.steps >= LONG_STEPS),
    formats: Object.fromEntries(formats.map((name) => [name, pooled(({ format }) => format === name)])),
  };
}

export function percent(fraction: number, digits = 1): string {
  return `${(fraction * 100).toFixed(digits).replace(/^-(?=[0.]+$)/, "")}%`;
}

/** A heading row, then the others. */
export type Table = readonly (readonly string[])[];

export function formatTable({ formats }: ReplaySummary): Table {
  const rows = Object.entries(formats).map(([name, figures]) => [
    name,
    `${figures.runs}`,
    `${figures.calls}`,
    percent(figures.shellUnderstood),
    percent(figures.viewCost, 2),
    percent(figures.reuseSaving, 2),
    percent(figures.collectSaving),
  ]);
  return [
    ["Format", "Runs", "Calls", "Shell understood", "Our text costs", "Reuse saves", "Collection saves"],
    ...rows,
  ];
}

export function policyTable({ totals, long, formats }: ReplaySummary): Table {
  const large = Object.values(formats).filter(({ runs }) => runs >= MANY_RUNS);
  const columns: [title: string, shown: boolean, cell: (name: PolicyName) => number][] = [
    ["Saves", true, (name) => totals.policies[name].saving],
    ["Evicts", true, (name) => totals.policies[name].evicted],
    [`Saves, ${LONG_STEPS}+ steps`, long.runs > 0, (name) => long.policies[name].saving],
    [`Evicts, ${LONG_STEPS}+ steps`, long.runs > 0, (name) => long.policies[name].evicted],
    ["Worst format", large.length > 1, (name) => Math.min(...large.map(({ policies }) => policies[name].saving))],
  ];
  const shown = columns.filter(([, isShown]) => isShown);
  const rows = byPolicy((name) => [
    POLICY_TITLES[name],
    ...shown.map(([, , cell]) => percent(cell(name))),
    `${totals.policies[name].rereads}`,
  ]);
  return [["Policy", ...shown.map(([title]) => title), "Re-reads"], ...Object.values(rows)];
}

/** The counts of one run or of all, each after its label. */
export function describeFigures(figures: Figures): Table {
  const { kinds, shell, verdicts, settled, turns, passes } = figures;
  const list = (counts: Readonly<Record<string, number>>) =>
    Object.entries(counts)
      .flatMap(([name, count]) => (count > 0 ? `${count} ${name}` : []))
      .join(", ") || "none";
  return [
    ["Calls", `${figures.calls} in ${counted(figures.steps, "step")}: ${list(kinds)}`],
    [
      "Shell",
      `${percent(figures.shellUnderstood)} of ${shell.calls} understood; the output disagrees with ${shell.disagreements} of ${shell.readsChecked} checkable reads`,
    ],
    ["Verdicts", list(verdicts)],
    ["Settled", `${list(settled)} of those were decided by the recorded output, as there are no files to look at`],
    [
      "Stale",
      `${figures.staleReads} reads were carried after their lines changed, ${percent(figures.staleShare)} of all input`,
    ],
    ["Loops", `${figures.loops}`],
    [
      "Turns",
      `${turns.all}, of which ${turns.edited} edited files and ${turns.untested} ended with edits after their last test`,
    ],
    [
      "Passes",
      `of ${passes.all} test commands that exited with 0, ${passes.piped} were piped or masked and ${passes.filtered} filtered`,
    ],
    [
      "Input",
      `our text costs ${percent(figures.viewCost, 2)}, reuse saves ${percent(figures.reuseSaving, 2)}, collection saves ${percent(figures.collectSaving)}`,
    ],
    ["", `or ${percent(figures.collectSavingByUsage)}, if all input that the recorded usage suggests is counted`],
  ];
}
