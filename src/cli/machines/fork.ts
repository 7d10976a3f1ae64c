import type { TaskStore } from "../../runner/project.ts";
import { withTheirs } from "../../runner/sync/receive.ts";
import { type Logged, nounOf } from "../../tasks/chain.ts";
import { describeForestEvent } from "../../tasks/forest/card.ts";
import { commonLength, type SignedLog, signedLog } from "../../tasks/signed.ts";
import { describeEvent, traceData, traceLines } from "../../tasks/trace.ts";
import type { Report } from "../terminal/report.ts";

/** What each side has done since they parted. */
export function reportFork({ database }: TaskStore, theirs: SignedLog): Report {
  const { id } = theirs;
  const common = commonLength(signedLog(database, id).events, theirs.events);

  function report<Kind>(describe: (event: Logged<Kind>) => string[]): Report {
    const both = withTheirs<Kind>(database, theirs, common);
    const mine = { events: both.ours.slice(common) };
    const other = { events: both.theirs.slice(common) };
    return {
      data: { id, common, mine: traceData(mine), theirs: traceData(other) },
      lines: [
        `${id} has gone on in two ways after event ${common}.`,
        ...["", "Mine", ...traceLines(mine, describe)],
        ...["", "Theirs", ...traceLines(other, describe)],
        "",
        `Choose with \`holdstrue task settle ${id} --keep mine\` or \`--keep theirs\`. The other side is kept too.`,
      ],
      exitCode: 3,
    };
  }
  return nounOf(id) === "forest" ? report(describeForestEvent) : report(describeEvent);
}
