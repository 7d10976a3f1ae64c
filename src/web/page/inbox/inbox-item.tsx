import { useState } from "react";
import { Link } from "wouter";
import type { GateLook, GateView } from "../../gate.ts";
import { Loaded } from "../parts/loaded.tsx";
import { Notice } from "../parts/text.tsx";
import { useLive } from "../server.ts";
import { TaskDetail } from "../tasks/task-page.tsx";
import { Gate } from "./gate.tsx";
import { Prepare } from "./prepare.tsx";
import { useInbox } from "./use-inbox.ts";

/** A task's gate, or the task itself while it has none. It never moves on to another, so no key can approve one unseen. */
export function InboxItem({ id }: { id: string }) {
  // The gate that the person is reading. It outlasts that gate, so that whatever comes next is shown as a change.
  const [seen, setSeen] = useState<GateView>();
  const [outcome, setOutcome] = useState<string>();
  const [refusal, setRefusal] = useState<string>();
  const query = useLive<GateLook>(`/tasks/${id}/gate`, { seen: seen?.number, tree: seen?.tree });
  const { gate, needsWorktree } = query.data ?? {};
  if (gate && !seen) setSeen(gate);

  const next = useInbox()?.gates.find((summary) => summary.id !== id);

  function onDecided(what: string): void {
    setOutcome(what);
    setRefusal(undefined);
    setSeen(undefined);
  }

  function onRefused(why: string): void {
    setOutcome(undefined);
    setRefusal(why);
  }

  function onRead(): void {
    setOutcome(undefined);
    setRefusal(undefined);
    setSeen(gate);
  }

  const isOvertaken = !gate && !needsWorktree && seen !== undefined;
  return (
    <Loaded query={query}>
      {() => (
        <>
          {(isOvertaken || outcome) && (
            <Notice tone={isOvertaken ? "warn" : "good"}>
              {isOvertaken && refusal && <strong>{refusal} </strong>}
              {isOvertaken ? "The gate that you were reading is no longer open. The trace says why." : outcome}{" "}
              {gate
                ? "This gate is open now:"
                : next && <Link href={`/inbox/${next.id}`}>Next gate: {next.title}</Link>}
            </Notice>
          )}
          <Prepare id={id} label="Bring its worktree up to date, to show the gate" isDue={needsWorktree === true} />
          {gate ? (
            <Gate key={gate.number} gate={gate} seen={seen ?? gate} {...{ refusal, onRead, onDecided, onRefused }} />
          ) : (
            <TaskDetail id={id} />
          )}
        </>
      )}
    </Loaded>
  );
}
