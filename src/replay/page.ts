import {
  CAVEAT,
  describeFigures,
  figuresOf,
  formatTable,
  percent,
  policyTable,
  type ReplaySummary,
} from "./figures.ts";
import { documentOf, headed, labelled, pen, text } from "./html.ts";
import type { Replayed, ReplayedRun } from "./replay.ts";
import { drawTimeline, TIMELINE_STYLE } from "./timeline.ts";

const KEY = [
  ["context", "Context as recorded"],
  ["stale", "Stale reads in it"],
  ["collected", "With collection"],
  ["reuse", "reuse"],
  ["nudge", "nudge"],
  ["hold", "hold"],
];

export function pageOf({ runs, skipped }: Replayed, summary: ReplaySummary): string {
  const longestFirst = runs.toSorted((a, b) => b.tally.steps - a.tally.steps);
  const body = `<p>${text(CAVEAT)}</p>
${labelled(describeFigures(summary.totals))}
${headed(formatTable(summary), "numbers")}
${headed(policyTable(summary), "numbers")}
${skipped.length > 0 ? `<h2>Not read</h2>${labelled(skipped.map(({ path, reason }) => [path, reason]))}` : ""}
<h2>Runs, the longest first</h2>
<p class="key">${KEY.map(([name, title]) => `<span><i class="${name}"></i>${title}</span>`).join(" ")}</p>
${longestFirst.map(sectionOf).join("\n")}`;
  return documentOf("holdstrue replay", TIMELINE_STYLE, body);
}

function sectionOf({ path, name, format, tally, timeline, marks }: ReplayedRun): string {
  const figures = figuresOf(tally);
  const verdicts = marks.map(({ step, verdict, call, reason }) => [`${step}`, verdict, call, reason]);
  return `<section>
<h3>${text(name === undefined ? path : `${path} (${name})`)}</h3>
<p class="quiet">${text(format)}, ${figures.calls} calls, ${percent(figures.staleShare)} stale, collection saves ${percent(figures.collectSaving)}</p>
${drawTimeline(pen, { moments: timeline, marks }).html}
<details><summary>Counts and verdicts</summary>
${labelled(describeFigures(figures))}
${verdicts.length > 0 ? headed([["Step", "Verdict", "Call", "Reason"], ...verdicts]) : ""}
</details>
</section>`;
}
