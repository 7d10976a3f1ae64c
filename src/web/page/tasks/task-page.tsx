import { useState } from "react";
import { Link } from "wouter";
import type { forestView, taskView } from "../../task.ts";
import { useMayDecide } from "../inbox/use-inbox.ts";
import { takeFocus } from "../keys.ts";
import { Loaded } from "../parts/loaded.tsx";
import { Ago, Badge, listed, Notice, Ours, Pairs, Section } from "../parts/text.tsx";
import { useLive } from "../server.ts";
import { AmendButton } from "./amend.tsx";
import { ForestGraph } from "./forest-graph.tsx";
import { RunButton } from "./run.tsx";
import { Stages } from "./stages.tsx";
import { money } from "./summary-card.tsx";
import { Costs, Members, Receipts } from "./tables.tsx";
import { Trace } from "./trace.tsx";

export type TaskView = ReturnType<typeof taskView>;
export type ForestView = ReturnType<typeof forestView>;

export function TaskPage({ id }: { id: string }) {
  return (
    <div className="page narrow" ref={takeFocus} tabIndex={-1}>
      <h1 className="unseen">Task</h1>
      <Link href="/tasks" className="back">
        ← Tasks
      </Link>
      <TaskDetail id={id} />
    </div>
  );
}

export function TaskDetail({ id }: { id: string }) {
  const [limit, setLimit] = useState(40);
  const query = useLive<TaskView | ForestView>(`/tasks/${id}`, { limit });
  return (
    <Loaded query={query}>
      {(view) => {
        const trace = <Trace trace={view.trace} onMore={() => setLimit(limit * 5)} />;
        return (
          <article>
            <Head view={view} />
            {view.kind === "task" ? (
              <div className="columns diagram">
                <Stages view={view} />
                <div>
                  <Request card={view.card} />
                  <Receipts receipts={view.receipts} />
                  <Costs view={view} />
                  {trace}
                </div>
              </div>
            ) : (
              <>
                <Section heading="Graph">
                  <ForestGraph tasks={view.card.tasks} />
                </Section>
                <Members card={view.card} />
                {trace}
              </>
            )}
          </article>
        );
      }}
    </Loaded>
  );
}

function Head({ view }: { view: TaskView | ForestView }) {
  const { id, title, status, gate, action, branch, spent, updatedAt } = view.card;
  const task = view.kind === "task" ? view.card : undefined;
  const { forest, blocker, forked } = task ?? {};
  const isOpen = status !== "done" && status !== "cancelled";
  const mayDecide = useMayDecide();
  const { run } = view;
  const notes = [task ? `task ${id} · ${task.workflow}` : `forest ${id}`, money(spent.cost)];
  return (
    <header className="head">
      <p className="meta">
        <Badge state={status} /> {notes.filter(Boolean).join(" · ")} · <Ago time={updatedAt} />
        {forest && (
          <>
            {" · "}
            <Link href={`/tasks/${forest.id}`}>its forest</Link>
          </>
        )}
      </p>
      <h2>{title}</h2>
      {blocker && (
        <Notice tone={status === "failed" ? "bad" : "warn"}>
          <strong>
            {blocker.stage} failed ({blocker.type}):
          </strong>{" "}
          {blocker.cause}
        </Notice>
      )}
      {gate && !forked ? (
        <Notice tone="warn">
          {gate.question} <Link href={`/inbox/${id}`}>Go to the gate</Link>
        </Notice>
      ) : (
        action && (
          <p>
            <Ours text={action} />
          </p>
        )
      )}
      {task && status === "done" && (
        <p>
          <Ours text={`Delivered on \`${branch}\`. \`holdstrue task show ${id} --report\` prints the evidence.`} />
        </p>
      )}
      {isOpen && mayDecide && !forked && (
        <div className="buttons">
          {run && <RunButton {...run} label={run.retry ? "Retry" : run.id === task?.id ? "Run" : "Run the forest"} />}
          {task && <AmendButton id={id} />}
        </div>
      )}
    </header>
  );
}

function Request({ card }: { card: TaskView["card"] }) {
  const { request, constraints, features, branch, worktree, commit } = card;
  const rows = {
    Goal: request.goal !== request.title && request.goal,
    Criteria: listed(request.criteria.map(({ text }) => text)),
    Constraints: listed(Object.entries(constraints).map((entry) => entry.join(" = "))),
    Features: listed(
      features.map(({ id, description, passed }) => `${id}${passed ? " (passed)" : ""}: ${description}`),
    ),
    Checks: card.checks.join(", "),
    Branch: (worktree || commit) && <code>{branch}</code>,
    Worktree: worktree && <code>{worktree}</code>,
  };
  return (
    <Section heading="Request">
      <Pairs rows={rows} />
    </Section>
  );
}
