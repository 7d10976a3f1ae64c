import { useState } from "react";
import type { columnsOf } from "../../lists.ts";
import { takeFocus } from "../keys.ts";
import { Loaded, More } from "../parts/loaded.tsx";
import { Search } from "../parts/search.tsx";
import { Empty, Ours, toneOf } from "../parts/text.tsx";
import { useLive } from "../server.ts";
import { SummaryCard } from "./summary-card.tsx";

/** What needs a person comes first. */
const ORDER = ["waiting", "failed", "running", "ready", "done", "cancelled"];
const STEP = 24;

export function TasksPage() {
  const [q, setWords] = useState("");
  const [limit, setLimit] = useState(STEP);
  const query = useLive<ReturnType<typeof columnsOf>>("/tasks", { q, limit });
  if (query.data?.total === 0)
    return (
      <Empty heading="No tasks yet" level={1}>
        <Ours text='A task goes from a written request to a branch with its evidence. Make one with `holdstrue task new "what to do"`, or draft many with `holdstrue plan spec.md`.' />
      </Empty>
    );

  const columns = ORDER.flatMap(
    (status) => query.data?.columns.find((each) => each.status === status && each.count > 0) ?? [],
  );
  return (
    <div className="page" ref={takeFocus} tabIndex={-1}>
      <header className="toolbar">
        <h1>Tasks</h1>
        <Search label="Search by title or id" value={q} onChange={setWords} />
      </header>
      <Loaded query={query}>
        {() => (
          <div className="board">
            {columns.length === 0 && <p className="quiet">No task has those words.</p>}
            {columns.map(({ status, count, summaries }) => (
              <section key={status}>
                <h2 className={toneOf(status)}>
                  {status} <span className="count">{count}</span>
                </h2>
                {summaries.map((summary) => (
                  <SummaryCard key={summary.id} summary={summary} />
                ))}
                {count > summaries.length && <More onClick={() => setLimit(limit * 3)} />}
              </section>
            ))}
          </div>
        )}
      </Loaded>
    </div>
  );
}
