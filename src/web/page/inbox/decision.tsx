import { type ReactNode, useId } from "react";
import { REJECTION_TYPES } from "../../../tasks/contract.ts";
import type { GateView } from "../../gate.ts";
import { Dialog, textIn } from "../parts/dialog.tsx";
import { Draft, forgetDrafts } from "../parts/draft.tsx";
import { Badge } from "../parts/text.tsx";
import { type RequestError, useAction } from "../server.ts";

interface DecisionProps {
  readonly gate: GateView;
  onClose(): void;
  onDecided(outcome: string): void;
  /** The gate is no longer as it was shown. */
  onRefused(message: string): void;
}

const CHANGED = 409;

/** The gate, and so this dialog, can be gone before the answer comes. */
function settle(sent: Promise<object>, outcome: string, { gate, onDecided, onRefused }: DecisionProps): void {
  sent.then(
    () => {
      forgetDrafts(gate.task);
      onDecided(outcome);
    },
    ({ status, message }: RequestError) => status === CHANGED && onRefused(message),
  );
}

export function Options({ gate, chosen, onChoose }: { gate: GateView; chosen?: string; onChoose(id: string): void }) {
  const name = useId();
  if (gate.options.length === 0) return null;
  return (
    <div className="options" role="radiogroup" aria-label="Options">
      {gate.options.map(({ id, label }) => (
        <label key={id}>
          <input type="radio" required name={name} checked={id === chosen} onChange={() => onChoose(id)} />
          <span>
            <strong>{id}</strong> {id === gate.recommended && <Badge state="recommended" />}
            <br />
            {label}
          </span>
        </label>
      ))}
    </div>
  );
}

export function ApproveDialog({
  option,
  children,
  ...props
}: DecisionProps & { option?: string; children: ReactNode }) {
  const { gate, onClose } = props;
  const { mutateAsync, isPending, error } = useAction(gate.task, "approve");
  const outcome = `Approved${option === undefined ? "" : `, with the option “${option}”`}.`;
  const send = () => settle(mutateAsync({ seen: gate.number, tree: gate.tree, option }), outcome, props);
  return (
    <Dialog
      heading={gate.title}
      onClose={onClose}
      submit={{ label: "Approve", isBusy: isPending, problem: error?.message, send }}
    >
      <p>{gate.question}</p>
      {children}
    </Dialog>
  );
}

export function RejectDialog(props: DecisionProps) {
  const { gate, onClose } = props;
  const { mutateAsync, isPending, error } = useAction(gate.task, "reject");
  function send(fields: FormData): void {
    const rejection = {
      seen: gate.number,
      reason: textIn(fields, "reason"),
      type: textIn(fields, "type") || undefined,
    };
    settle(mutateAsync(rejection), "Rejected. The next attempt is told why.", props);
  }
  return (
    <Dialog
      heading={gate.title}
      onClose={onClose}
      submit={{ label: "Reject", isBusy: isPending, problem: error?.message, send }}
    >
      <Draft of={gate.task} name="reason" label="Why? The next attempt is told." rows={4} required />
      {!gate.plan && (
        <label>
          What is at fault
          <select name="type">
            <option value="">as the gate suggests</option>
            {REJECTION_TYPES.map((type) => (
              <option key={type}>{type}</option>
            ))}
          </select>
        </label>
      )}
    </Dialog>
  );
}
