import { useState } from "react";
import { counted } from "../../../text/numbers.ts";
import type { callsView, contextList } from "../../contexts.ts";
import { Loaded, More } from "../parts/loaded.tsx";
import { Group, Row, Split } from "../parts/split.tsx";
import { Ago, Badge, Empty, Ours, Pairs } from "../parts/text.tsx";
import { useLive } from "../server.ts";
import { Calls } from "./calls.tsx";
import { Files } from "./files.tsx";

export type CallsView = ReturnType<typeof callsView>;
type ContextSummary = CallsView["context"];

const nameOf = ({ host, session, agent }: ContextSummary) =>
  `${host} ${session.slice(0, 8)}${agent && `, subagent ${agent.slice(-4)}`}`;

export function ContextsPage({ id }: { id?: string }) {
  const [limit, setLimit] = useState(30);
  const query = useLive<ReturnType<typeof contextList>>("/contexts", { limit });
  return (
    <Loaded query={query}>
      {({ contexts, more }) => {
        if (contexts.length === 0)
          return (
            <Empty heading="No agent has run here yet" level={1}>
              <Ours text="Each agent's calls appear here as it works, with the lines that it has seen. `holdstrue init` adds the hooks, and `holdstrue doctor` proves that they fire." />
            </Empty>
          );

        const groups = { Live: contexts.filter(({ live }) => live), Ended: contexts.filter(({ live }) => !live) };
        const list = (
          <>
            {Object.entries(groups).map(([heading, all]) => (
              <Group key={heading} heading={heading} count={all.length}>
                {all.map((context) => (
                  <Entry key={context.id} context={context} isChosen={String(context.id) === id} />
                ))}
              </Group>
            ))}
            {more && <More onClick={() => setLimit(limit * 3)} />}
          </>
        );
        return (
          <Split name="Contexts" base="/contexts" ids={contexts.map((each) => String(each.id))} chosen={id} list={list}>
            {id !== undefined && <Detail id={id} />}
          </Split>
        );
      }}
    </Loaded>
  );
}

function Entry({ context, isChosen }: { context: ContextSummary; isChosen: boolean }) {
  const { id, prompts, latest, calls, seenAt } = context;
  return (
    <Row href={`/contexts/${id}`} isChosen={isChosen}>
      <strong className="clamp">{prompts[0] ?? nameOf(context)}</strong>
      {latest && <code className="line">{latest}</code>}
      <small>
        {nameOf(context)} · {counted(calls, "call")} · <Ago time={seenAt} />
      </small>
    </Row>
  );
}

function Detail({ id }: { id: string }) {
  // With no last call it follows the agent.
  const [last, setLast] = useState<number>();
  const query = useLive<CallsView>(`/contexts/${id}/calls`, { last });
  return (
    <Loaded query={query}>
      {(view) => {
        const { live, epoch, seenAt, prompts, worktree } = view.context;
        return (
          <article>
            <header className="head">
              <p className="meta">
                <Badge state={live ? "live" : "ended"} /> {nameOf(view.context)} · epoch {epoch} · <Ago time={seenAt} />
              </p>
              <h2 className="clamp">{prompts[0] ?? nameOf(view.context)}</h2>
              <Pairs rows={{ Then: prompts.slice(1).join("\n"), Worktree: <code>{worktree}</code> }} />
            </header>
            <Calls view={view} onPage={setLast}>
              <Files id={id} />
            </Calls>
          </article>
        );
      }}
    </Loaded>
  );
}
