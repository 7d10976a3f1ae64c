import { Link } from "wouter";
import { counted, dollars } from "../../../text/numbers.ts";
import type { Tile } from "../../board.ts";
import { Ago, toneOf } from "../parts/text.tsx";

export const money = (cost: number) => (cost > 0 ? dollars(cost) : "");

/** How it stands, in a line. */
export function standingOf({ kind, gate, blocker, forked, progress, status, stage }: Tile): string {
  if (forked) return "It has gone on in two ways.";
  if (gate) return gate.question;
  if (blocker) return `${blocker.type}: ${blocker.cause}`;
  if (kind === "forest") return `${progress.done} of ${counted(progress.of, "task")} joined`;
  return status === "done" || status === "cancelled" ? "" : `At ${stage ?? "delivery"}`;
}

export function TileCard({ tile }: { tile: Tile }) {
  const { id, kind, title, status, progress, spent, forest, updatedAt } = tile;
  const notes = [kind === "forest" ? "forest" : forest && "in a forest", id, money(spent.cost)];
  return (
    <Link href={`/tasks/${id}`} className={`tile ${toneOf(status)}`}>
      <strong>{title}</strong>
      <span className="clamp">{standingOf(tile)}</span>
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
