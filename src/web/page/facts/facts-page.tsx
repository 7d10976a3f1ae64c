import { useState } from "react";
import { STATES } from "../../../facts/state.ts";
import type { conflictList, factList } from "../../facts.ts";
import { Loaded, More } from "../parts/loaded.tsx";
import { Search } from "../parts/search.tsx";
import { Group, Row, Split } from "../parts/split.tsx";
import { Badge, Empty, Ours } from "../parts/text.tsx";
import { useLive } from "../server.ts";
import { FactDetail } from "./fact.tsx";

type FactList = Awaited<ReturnType<typeof factList>>;

export function FactsPage({ id }: { id?: string }) {
  const [q, setWords] = useState("");
  const [state, setState] = useState("");
  const [limit, setLimit] = useState(50);
  const [subjects, setSubjects] = useState(200);
  const query = useLive<FactList>("/facts", { q, state, limit });
  const disputes = useLive<Awaited<ReturnType<typeof conflictList>>>("/conflicts", { limit: subjects });
  const isSifted = q !== "" || state !== "";
  const { facts = [], more, isEmpty } = query.data ?? {};
  const contested = disputes.data?.conflicts.flatMap((conflict) => conflict.facts) ?? [];
  if (isEmpty)
    return (
      <Empty heading="No facts yet" level={1}>
        <Ours text='A fact is a conclusion with its evidence. Each new session is handed it for as long as that evidence holds. Agents record theirs by MCP, and you can add one: `holdstrue fact add SUBJECT "claim" --evidence src/file.ts:10-20`' />
      </Empty>
    );

  const inConflict = new Set(contested.map((fact) => fact.id));
  const [above, below] = isSifted ? [[], facts] : [contested, facts.filter((fact) => !inConflict.has(fact.id))];
  const rows = (all: FactList["facts"]) =>
    all.map((fact) => (
      <Entry key={fact.id} fact={fact} isChosen={fact.id === id} isInConflict={inConflict.has(fact.id)} />
    ));
  const list = (
    <>
      <div className="filters">
        <Search label="Search facts" value={q} onChange={setWords} />
        <select aria-label="State" value={state} onChange={({ target }) => setState(target.value)}>
          <option value="">not archived</option>
          {STATES.map((each) => (
            <option key={each}>{each}</option>
          ))}
        </select>
      </div>
      <Loaded query={disputes}>
        {({ more }) => (
          <>
            <Group heading="In conflict" count={above.length}>
              {rows(above)}
            </Group>
            {more && !isSifted && <More onClick={() => setSubjects(subjects * 5)}>Look for older conflicts</More>}
          </>
        )}
      </Loaded>
      <Loaded query={query}>
        {() => (
          <>
            {facts.length === 0 && <p className="all-clear">No such facts are recorded.</p>}
            <Group heading={more ? "The latest" : "Facts"} count={below.length}>
              {rows(below)}
            </Group>
            {more && <More onClick={() => setLimit(limit * 3)} />}
          </>
        )}
      </Loaded>
    </>
  );
  const ids =
    query.data && (disputes.data || disputes.error) ? [...new Set([...above, ...below].map((fact) => fact.id))] : [];
  return (
    <Split name="Facts" base="/facts" ids={ids} chosen={id} list={list}>
      {id !== undefined && <FactDetail id={id} />}
    </Split>
  );
}

function Entry({
  fact,
  isChosen,
  isInConflict,
}: {
  fact: FactList["facts"][number];
  isChosen: boolean;
  isInConflict: boolean;
}) {
  return (
    <Row href={`/facts/${fact.id}`} isChosen={isChosen}>
      <span className="spread">
        <strong>{fact.subject}</strong> <Badge state={isInConflict ? "conflict" : fact.state} />
      </span>
      <span className="clamp">{fact.claim}</span>
    </Row>
  );
}
