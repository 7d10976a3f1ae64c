import { Link } from "wouter";
import type { CardSummary } from "../../board.ts";
import { Group, Row, Split } from "../parts/split.tsx";
import { Ago, Empty, Ours } from "../parts/text.tsx";
import { statusLine } from "../tasks/summary-card.tsx";
import { InboxItem } from "./inbox-item.tsx";
import { useInbox } from "./use-inbox.ts";

export function InboxPage({ id }: { id?: string }) {
  const inbox = useInbox();
  if (!inbox) return null;

  const { gates, stopped, ready, running, total } = inbox;
  const groups = { "Waiting at a gate": gates, Stopped: stopped, "Ready to run": ready, Running: running };
  const ids = Object.values(groups).flatMap((summaries) => summaries.map((summary) => summary.id));
  if (ids.length === 0 && id === undefined)
    return (
      <Empty heading="Nothing needs you" level={1}>
        A task that comes to a gate, or stops, appears here.{" "}
        {total > 0 ? (
          <Link href="/tasks">See those that have ended.</Link>
        ) : (
          <Ours text='To start one: `holdstrue task new "what to do" --workflow feature`' />
        )}
      </Empty>
    );

  const list = (
    <>
      {gates.length + stopped.length === 0 && <p className="all-clear">Nothing needs you.</p>}
      {Object.entries(groups).map(([heading, summaries]) => (
        <Group key={heading} heading={heading} count={summaries.length}>
          {summaries.map((summary) => (
            <InboxRow key={summary.id} summary={summary} isChosen={summary.id === id} />
          ))}
        </Group>
      ))}
    </>
  );
  return (
    <Split name="Inbox" base="/inbox" ids={ids} chosen={id} list={list}>
      {id !== undefined && <InboxItem id={id} />}
    </Split>
  );
}

function InboxRow({ summary, isChosen }: { summary: CardSummary; isChosen: boolean }) {
  return (
    <Row href={`/inbox/${summary.id}`} isChosen={isChosen}>
      <strong>{summary.title}</strong>
      <span className="clamp">{statusLine(summary)}</span>
      <small>
        {summary.kind} {summary.id} · <Ago time={summary.updatedAt} />
      </small>
    </Row>
  );
}
