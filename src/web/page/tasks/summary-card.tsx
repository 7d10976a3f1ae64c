import { Link } from "wouter";
import { counted, dollars } from "../../../text/numbers.ts";
import type { CardSummary } from "../../board.ts";
import { Ago, toneOf } from "../parts/text.tsx";

export const money = (cost: number) => (cost > 0 ? dollars(cost) : "");

/** How it stands, in a line. */
export function statusLine({ kind, gate, blocker, forked, progress, status, stage }: CardSummary): string {
  if (forked) return "It has gone on in two ways.";
  if (gate) return gate.question;
  if (blocker) return `${blocker.type}: ${blocker.cause}`;
  if (kind === "forest") return `${progress.done} of ${counted(progress.of, "task")} joined`;
  return status === "done" || status === "cancelled" ? "" : `At ${stage ?? "delivery"}`;
}

export function SummaryCard({ summary }: { summary: CardSummary }) {
  const { id, kind, title, status, progress, spent, forest, updatedAt } = summary;
  const notes = [kind === "forest" ? "forest" : forest && "in a forest", id, money(spent.cost)];
  return (
    <Link href={`/tasks/${id}`} className={`summary-card ${toneOf(status)}`}>
      <strong>{title}</strong>
      <span className="clamp">{statusLine(summary)}</span>
      {status !== "done" && (
        <span className="progress" title={`${progress.done} of ${progress.of}`}>
          <span style={{ width: `${(100 * progress.done) / progress.of}%` }} />
        </span>
      )}
      <small>
        {notes.filter(Boolean).join(" · ")} · <Ago time={updatedAt} />
      </small>
    </Link>
  );
}
