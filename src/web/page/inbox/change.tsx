import type { GateView } from "../../gate.ts";
import { Diffs } from "../parts/diff.tsx";
import { Notice } from "../parts/text.tsx";
import { RunButton } from "../tasks/run.tsx";
import { Prepare } from "./prepare.tsx";

interface Props {
  readonly gate: GateView;
  readonly seen: GateView;
  /** Why a decision has just been refused. */
  readonly refusal?: string;
  /** Given while there is a change that the person has not said they have read. */
  onRead?(): void;
}

const bringIntoView = (element: HTMLElement | null) => void element?.scrollIntoView({ block: "start" });

/** For the bar of buttons, which stays in sight while the change may be far above. */
export function ToChange() {
  return (
    <button type="button" className="plain" onClick={() => bringIntoView(document.querySelector(".change"))}>
      ↑ It has changed
    </button>
  );
}

function newsOf(gate: GateView, seen: GateView): string {
  if (gate.stage !== seen.stage)
    return `The task has gone on from the gate “${seen.stage}” while you were reading that.`;
  return gate.number === seen.number
    ? "The files changed while you were reading."
    : "This gate was asked anew while you were reading it.";
}

/** How a gate differs from what the person was reading, or from what it was asked about. */
export function Change({ gate, seen, refusal, onRead }: Props) {
  const { task, lapsed, change, plan } = gate;
  const isAskedAnew = gate.number !== seen.number;
  const news = newsOf(gate, seen);
  return (
    <div className="change" ref={refusal ? bringIntoView : undefined}>
      <Notice tone={refusal ? "bad" : "warn"}>
        {refusal && <strong>{refusal} </strong>}
        {lapsed ? `This gate has lapsed, as ${lapsed}.` : onRead && news} {change.length > 0 && "This is what changed:"}
      </Notice>
      <Diffs files={change} />
      <div className="buttons">
        {onRead && (isAskedAnew || !lapsed) && (
          <button type="button" onClick={onRead}>
            I have read the change
          </button>
        )}
        {lapsed && !plan && <RunButton id={task} label="Verify the work and ask again" />}
        <Prepare key={lapsed} id={task} label="Put the file’s plan at the gate" isDue={Boolean(lapsed && plan)} />
      </div>
    </div>
  );
}
