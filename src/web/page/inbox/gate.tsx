import { useState } from "react";
import { Link } from "wouter";
import { counted } from "../../../text/numbers.ts";
import type { GateView } from "../../gate.ts";
import { Diffs, Tally } from "../parts/diff.tsx";
import { KeyButton } from "../parts/key-button.tsx";
import { Badge, Bullets, Section } from "../parts/text.tsx";
import { AmendButton } from "../tasks/amend.tsx";
import { Change, ToChange } from "./change.tsx";
import { ApproveDialog, Options, RejectDialog } from "./decision.tsx";
import { PlanDetail } from "./plan.tsx";
import { useMayDecide } from "./use-inbox.ts";

interface Props {
  readonly gate: GateView;
  /** As it was when the person began to read it. */
  readonly seen: GateView;
  /** Why a decision has just been refused. It outlasts a gate that is asked anew. */
  readonly refusal?: string;
  onRead(): void;
  onDecided(outcome: string): void;
  onRefused(why: string): void;
}

export function Gate({ gate, seen, refusal, onRead, onDecided, onRefused }: Props) {
  const { task, title, stage, question, options, plan, diff } = gate;
  const [option, setOption] = useState(gate.recommended ?? undefined);
  const [dialog, setDialog] = useState<"approve" | "reject">();
  const mayDecide = useMayDecide();
  const isAskedAnew = gate.number !== seen.number;
  const isNew = isAskedAnew || gate.tree !== seen.tree;
  const hasChanged = isNew || gate.lapsed !== null;

  const choice = <Options gate={gate} chosen={option} onChoose={setOption} />;
  const asking = {
    gate,
    onDecided(outcome: string) {
      setDialog(undefined);
      onDecided(outcome);
    },
    onClose: () => setDialog(undefined),
    onRefused(message: string) {
      onRefused(message);
      setDialog(undefined);
    },
  };
  return (
    <article className="gate">
      <header className="head">
        <p className="meta">
          <Badge state="waiting" /> at the gate “{stage}” ·{" "}
          <Link href={`/tasks/${task}`}>
            {plan ? "forest" : "task"} {task}
          </Link>
        </p>
        <h2>{title}</h2>
        <p className="question">{question}</p>
      </header>

      {(hasChanged || refusal) && <Change {...{ gate, seen, refusal }} onRead={isNew ? onRead : undefined} />}

      <div className="columns">
        <div>
          <Section heading="Background">
            <Background text={gate.background} />
          </Section>
        </div>
        <div>
          <Section heading="Recommendation">
            <p className="prose">{gate.recommendation}</p>
          </Section>
          {options.length > 0 && <Section heading="Options">{choice}</Section>}
          <Section heading="Risks">
            <Bullets items={gate.risks} none="None are known." mark="risks" />
          </Section>
          {!plan && (
            <Section heading="Evidence">
              <Bullets items={condensed(gate.evidence)} none="None yet." />
            </Section>
          )}
        </div>
      </div>

      {plan ? (
        <PlanDetail plan={plan} changes={gate.changes ?? []} />
      ) : (
        <Section
          heading={diff.length > 0 ? `Diff of ${counted(diff.length, "file")}` : "Diff"}
          aside={diff.length > 0 && <Tally files={diff} />}
        >
          {diff.length > 0 ? <Diffs files={diff} /> : <p className="quiet">No file has changed.</p>}
          {diff.some(({ hunks }) => hunks.some(({ lines }) => lines.some((line) => line.includes("[redacted]")))) && (
            <p className="quiet">
              What looks like a credential is replaced here. The worktree has the files as they are.
            </p>
          )}
        </Section>
      )}

      {mayDecide && (
        <div className="decide buttons">
          <KeyButton shortcut="a" isPrimary disabled={hasChanged} onPress={() => setDialog("approve")}>
            Approve
          </KeyButton>
          <KeyButton shortcut="r" disabled={isAskedAnew} onPress={() => setDialog("reject")}>
            Reject
          </KeyButton>
          {!plan && <AmendButton id={task} onAmended={() => onDecided("Amended.")} />}
          {hasChanged && <ToChange />}
        </div>
      )}
      {dialog === "approve" && (
        <ApproveDialog {...asking} option={option}>
          {choice}
        </ApproveDialog>
      )}
      {dialog === "reject" && <RejectDialog {...asking} />}
    </article>
  );
}

/** The stages that have passed share a line. */
function condensed(evidence: readonly string[]): string[] {
  const PASSED = /^(\S+) has passed$/;
  const stages = evidence.flatMap((line) => PASSED.exec(line)?.[1] ?? []);
  return [
    ...evidence.filter((line) => !PASSED.test(line)),
    ...(stages.length > 0 ? [`Passed: ${stages.join(", ")}`] : []),
  ];
}

/** Under each of holdstrue's headings, what an agent or a person said is indented. */
function Background({ text }: { text: string }) {
  return text.split("\n\n").map((block, index) => {
    const [heading = "", ...lines] = block.split("\n");
    const isQuote = heading.endsWith(":") && lines.length > 0 && lines.every((line) => line.startsWith("  "));
    return (
      <div key={index} className={isQuote ? "quote" : undefined}>
        {isQuote && <h4>{heading}</h4>}
        <p className="prose">{isQuote ? lines.map((line) => line.slice(2)).join("\n") : block}</p>
      </div>
    );
  });
}
