import type { ReactNode } from "react";
import { Link } from "wouter";
import type { Totals } from "../../../tasks/task.ts";
import { formatDuration } from "../../../text/time.ts";
import { Ago, Badge, Section } from "../parts/text.tsx";
import { money } from "./summary-card.tsx";
import type { ForestView, TaskView } from "./task-page.tsx";

function Table({ head, kind, children }: { head: readonly string[]; kind?: string; children: ReactNode }) {
  return (
    <table className={kind}>
      <thead>
        <tr>
          {head.map((name) => (
            <th key={name}>{name}</th>
          ))}
        </tr>
      </thead>
      <tbody>{children}</tbody>
    </table>
  );
}

export function Receipts({ receipts }: Pick<TaskView, "receipts">) {
  return (
    <Section heading="Receipts">
      {receipts.length === 0 && <p className="quiet">No check has run yet.</p>}
      <ul className="receipts">
        {receipts.map(({ check, command, outcome, summary, at, counts }) => (
          <li key={check}>
            <Badge state={outcome === "passed" && !counts ? "stale" : outcome} /> <strong>{check}</strong>{" "}
            <code>{command}</code>
            <p className="quiet">
              {summary}
              {outcome === "passed" && !counts && ", which is no proof for the latest files"} · <Ago time={at} />
            </p>
          </li>
        ))}
      </ul>
    </Section>
  );
}

export function Costs({ view: { costs, card } }: { view: TaskView }) {
  if (costs.length === 0) return null;

  const checking = card.spent.time - costs.reduce((sum, { time }) => sum + time, 0);
  const row = (name: string, { attempts, time, tokens, cost }: Totals, isTotal = false) => (
    <tr key={isTotal ? "" : name} className={isTotal ? "total" : undefined}>
      <td>{name}</td>
      <td>{attempts || "–"}</td>
      <td>{formatDuration(time)}</td>
      <td>{tokens > 0 ? tokens.toLocaleString("en") : "–"}</td>
      <td>{money(cost) || "–"}</td>
    </tr>
  );
  return (
    <Section heading="Cost">
      <Table head={["Stage", "Attempts", "Time", "Tokens", "Cost"]} kind="numbers">
        {costs.map((each) => row(each.stage, each))}
        {checking > 0 && row("(checks)", { attempts: 0, time: checking, tokens: 0, cost: 0 })}
        {row("Total", card.spent, true)}
      </Table>
    </Section>
  );
}

export function Members({ card: { tasks } }: Pick<ForestView, "card">) {
  return (
    <Section heading="Tasks, in the order of release">
      <Table head={["Task", "Status", "Why"]}>
        {tasks.map(({ name, id, title, status, stage, blocker, blockedBy, needs }) => (
          <tr key={name}>
            <td>{id ? <Link href={`/tasks/${id}`}>{title}</Link> : title}</td>
            <td>
              <Badge state={status} />
            </td>
            <td className="quiet">
              {blockedBy.length > 0 && `by ${blockedBy.join(", ")}`}
              {status === "pending" && `needs ${needs.join(", ")}`}
              {[stage && `at ${stage}`, blocker?.cause].filter(Boolean).join(": ")}
            </td>
          </tr>
        ))}
      </Table>
    </Section>
  );
}
