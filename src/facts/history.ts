import { plain, quote } from "../text/plain.ts";
import { iso } from "../text/time.ts";
import { factData } from "./data.ts";
import { DISMISSAL, type Evidence } from "./fact.ts";
import type { Verdicts } from "./graph.ts";
import type { Judged } from "./state.ts";
import { describeActor, describeTime, factLine, referenceTo } from "./text.ts";

/** Why a fact is in its state, and all that has been recorded about it. */
export function historyOf(judged: Judged, verdicts: Verdicts) {
  const { fact, tested, from, to, validations, reason } = judged;
  const withState = (id: string) => (verdicts.has(id) ? `${id} (now ${verdicts.get(id)?.state})` : id);
  const history = [
    {
      at: fact.createdAt,
      by: fact.creator,
      event: `recorded, with confidence ${fact.confidence}${fact.commit ? `, at ${fact.commit.slice(0, 9)}` : ""}`,
    },
    ...from.map(({ at, by, type, target }) => ({ at, by, event: `linked: it ${type} ${withState(target)}` })),
    ...to.map(({ at, by, type, source }) => ({ at, by, event: `linked: ${withState(source)} ${type} it` })),
    ...validations.map(({ at, by, confidence }) => ({
      at,
      by,
      event:
        fact.review && confidence === DISMISSAL ? "marked as resolved" : `validated, with confidence ${confidence}`,
    })),
  ].sort((a, b) => a.at - b.at);

  const evidence = fact.evidence.map((each, index) => {
    const now = tested[index];
    return `  ${plain(referenceTo(each, now), 300)}${thenOf(each)}: ${now?.status === "current" ? "holds" : `${now?.status}, ${plain(now?.reason ?? "", 240)}`}`;
  });
  return {
    data: {
      ...factData(judged),
      history: history.map(({ at, ...rest }) => ({ at: iso(at), ...rest })),
    },
    lines: [
      factLine(judged),
      ...(reason ? [`It is ${judged.state}: ${plain(reason, 240)}.`] : []),
      ...(evidence.length > 0 ? ["Evidence:", ...evidence] : []),
      "History:",
      ...history.map(({ at, by, event }) => `  ${describeTime(at)}  ${describeActor(by)}  ${event}`),
    ],
  };
}

function thenOf(evidence: Evidence): string {
  if (evidence.kind === "probe") return `, which gave ${quote(evidence.output, 500)}`;
  if (evidence.kind === "check") return `, which ${plain(evidence.summary)}`;
  return evidence.kind === "spec" ? `, at version ${plain(evidence.declared)}` : "";
}
