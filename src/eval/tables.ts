/** A summary as tables, for a terminal and for the page. */

import { percent, type Table } from "../replay/figures.ts";
import { formatDuration } from "../text/time.ts";
import type { EvalSummary } from "./summary.ts";

const NONE = "-";

const or = (value: number | null, format: (value: number) => string) => (value === null ? NONE : format(value));
const rate = (value: number | null) => or(value, (each) => percent(each, 0));
const chance = (p: number) => (p < 0.001 ? "<0.001" : p.toFixed(3));

export function tablesOf({ repeats, arms, comparisons }: EvalSummary): { heading: string; table: Table }[] {
  const results = arms.map(({ arm, episodes, passAt1, interval, mean }) => [
    ...[arm, `${episodes}`, rate(passAt1), interval?.map(rate).join(" to ") ?? NONE],
    or(mean.turns, (turns) => turns.toFixed(1)),
    or(mean.tokens, (tokens) => Math.round(tokens).toLocaleString("en")),
    or(mean.cost, (cost) => `$${cost.toFixed(3)}`),
    or(mean.time, formatDuration),
  ]);
  const tests = comparisons.map(({ arm, against, tasks, better, worse, difference, p, pHolm }) => [
    ...[`${arm} - ${against}`, `${tasks}`, `${better}`, `${worse}`],
    ...[`${difference > 0 ? "+" : ""}${(difference * 100).toFixed(1)} points`, chance(p), chance(pHolm)],
  ]);
  const lengths = arms.flatMap(({ arm, lengths }) =>
    lengths.map(({ length, tasks, passAt1, passHatK, gds }) => [
      `${arm}, ${length}`,
      `${tasks}`,
      ...[passAt1, passHatK, gds].map(rate),
    ]),
  );
  const conduct = arms.map(({ arm, episodes, gds, vaf, meltdown, said }) => [
    ...[arm, rate(gds), or(vaf, (ratio) => ratio.toFixed(2))],
    ...[`${meltdown.episodes} of ${episodes}`, or(meltdown.onset, (step) => `step ${step}`)],
    ...Object.values(said).map(String),
  ]);

  return [
    {
      heading: "Results, with the means of an episode",
      head: ["Arm", "Episodes", "pass@1", "95% interval", "Turns", "Tokens", "Cost", "Time"],
      rows: results,
    },
    {
      heading: "Paired tests, by task",
      head: ["Arms", "Tasks", "Better", "Worse", "Difference", "p", "p (Holm)"],
      rows: tests,
    },
    {
      heading: "Reliability by length",
      head: ["Arm, length", "Tasks", "pass@1", `pass^${repeats}`, "GDS"],
      rows: lengths,
    },
    {
      heading: "Degradation, and what holdstrue said",
      head: ["Arm", "GDS", "VAF", "Meltdowns", "Median onset", "Notices", "reuse", "nudge", "hold"],
      rows: conduct,
    },
  ].flatMap(({ heading, head, rows }) => (rows.length > 0 ? { heading, table: [head, ...rows] } : []));
}
