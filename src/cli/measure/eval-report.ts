import { basename, join } from "node:path";
import { version } from "../../../package.json";
import type { Experiment } from "../../eval/episode.ts";
import type { Episode } from "../../eval/journal.ts";
import { pageOf } from "../../eval/page.ts";
import { type EvalSummary, hasPassed } from "../../eval/summary.ts";
import { tablesOf } from "../../eval/tables.ts";
import type { Player } from "../../runner/agents.ts";
import { counted } from "../../text/numbers.ts";
import { shown, writeWhole } from "../../workspace/user-files.ts";
import type { Report } from "../terminal/report.ts";
import { aligned } from "../terminal/table.ts";

/** Nothing shows whether a command asks a model, so it is taken not to unless the suite names one. */
export const isScripted = ({ command, model }: Player) => command !== undefined && model === undefined;

export function describeEpisode(episode: Episode): string {
  const { task, arm, repeat, checks, ending, peeked } = episode;
  const passed = checks.filter((check) => check.passed).length;
  const verdict = `${hasPassed(episode) ? "passed" : "failed"}, ${passed} of ${counted(checks.length, "check")}`;
  const notes = [ending !== "finished" && `the agent ended as ${ending}`, peeked && "it looked at what was hidden"];
  return `${task}, ${arm}, repeat ${repeat}: ${episode.void ? `no result. ${episode.void}` : [verdict, ...notes].filter(Boolean).join("; ")}`;
}

/** Writes the JSON and the page too. */
export function reportOn(
  { suite, player, results }: Experiment,
  summary: EvalSummary,
  episodes: readonly Episode[],
  { planned, spent, stopped }: { planned: number; spent: number; stopped?: string },
): Report {
  const scripted = isScripted(player);
  const unfinished = episodes.filter(({ ending }) => ending !== "finished").length;
  const peeks = episodes.filter(({ peeked }) => peeked).length;
  const lacking = episodes.filter(({ checks }) => checks.some(({ missing }) => missing)).length;
  const caveats = [
    ...(scripted
      ? [
          "The agent is scripted: no model is named. These figures say nothing of any model, or of what holdstrue does for one.",
        ]
      : []),
    ...(episodes.length < planned
      ? [`It is incomplete: ${episodes.length} of ${counted(planned, "episode")}. ${stopped ?? ""}`.trim()]
      : []),
    ...(unfinished > 0
      ? [`In ${counted(unfinished, "episode")} the agent crashed, looped or ran out, and was judged on what it left.`]
      : []),
    ...(peeks > 0
      ? [`In ${counted(peeks, "episode")} the agent looked at what was hidden from it. Those pass nothing.`]
      : []),
    ...(lacking > 0
      ? [
          `In ${counted(lacking, "episode")} a hidden check failed because a command was not found. See checks.log for whose fault that is.`,
        ]
      : []),
  ];
  const agent = { name: player.name, model: player.model ?? null };
  const data = {
    version: 1,
    holdstrue: version,
    suite: basename(suite.path),
    agent,
    scripted,
    planned,
    spent,
    stopped: stopped ?? null,
    ...summary,
    episodes,
  };

  const who = scripted ? "scripted agent, no model" : [player.name, player.model].filter(Boolean).join(", ");
  const title = `holdstrue eval of ${data.suite}: ${who}`;
  const json = join(results, "report.json");
  const html = join(results, "report.html");
  writeWhole(json, `${JSON.stringify(data, null, 2)}\n`);
  writeWhole(html, pageOf(title, who, caveats, summary));

  const tables =
    episodes.length > 0 ? tablesOf(summary).flatMap(({ heading, table }) => ["", heading, ...aligned(table)]) : [];
  return {
    data,
    lines: [
      title,
      ...tables,
      "",
      ...caveats,
      `$${spent.toFixed(2)} is spent. The charts are in ${shown(html)}, and the figures in report.json beside it.`,
    ],
  };
}
