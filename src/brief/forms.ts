/** How an attempt is told to report. */
import { AUDITOR, CLARIFY, type Condition, has, keysOf, needsReport, type Stage, usesKey } from "../tasks/contract.ts";
import { loopOf } from "../tasks/features.ts";
import { requiredChecks, type Task } from "../tasks/task.ts";
import type { Occasion } from "./attempt.ts";

const WHERE = {
  file: "Write one JSON object to the file that $HOLDSTRUE_REPORT names.",
  message: "End your last message with one JSON object.",
};

export function formFor(task: Task, stage: Stage, occasion: Occasion): string[] {
  return [
    ...(stage.role === AUDITOR ? auditForm(occasion) : reportForm(stage, occasion)),
    ...(stage.name === CLARIFY ? [constraintsForm(task)] : []),
    ...stage.exit.flatMap((condition) =>
      stage.role === AUDITOR && condition.kind === "proof" ? [] : demandOf(task, condition),
    ),
  ];
}

function reportForm(stage: Stage, { reports }: Occasion): string[] {
  const optional = "A report is optional, and your word that the work is done counts for nothing. ";
  return [
    `${needsReport(stage) ? "" : optional}${WHERE[reports]} It can have:`,
    '- "summary": what you did, in a sentence or two.',
    '- "facts": [{"subject": "area.name", "claim": "...", "evidence": ["path:10-20"]}], for what later stages should not have to find out again.',
    '- "failure": {"type": "...", "cause": "..."}, if you cannot go on. The type is "requirement" (the request is unclear or wrong), "design" (the design cannot work), "test" (the code is at fault, and is not yours to change), "environment" (something that you need is down) or "exhausted" (you are out of room).',
  ];
}

function auditForm({ reports, docket }: Occasion): string[] {
  const ids = docket.criteria.map(({ id }) => id).join(", ");
  const criteria = `- "criteria": [{"id": "c1", "met": true, "evidence": ["path:10-20"], "note": "..."}], with one entry for each of ${ids}. One that is met needs evidence: lines of a file as it is now, or "check:NAME".`;
  return [
    `${WHERE[reports]} It has:`,
    '- "verdict": "approve" or "reject".',
    '- "summary": a sentence or two.',
    '- "findings": ["path:line: what goes wrong"], if you reject. Add "type": "design" or "requirement" if the fault lies there.',
    ids && criteria,
    docket.expectations.length > 0
      ? '- "cleared": [{"id": "e1", "criterion": "c1"}], for each changed expectation that an acceptance criterion calls for. A person decides on the others.'
      : "",
    docket.facts.length > 0 ? '- "confirmed": the ids of the facts that you confirm.' : "",
  ];
}

function constraintsForm({ contract }: Task): string {
  const keys = keysOf(contract).map((key) => {
    const users = contract.stages.filter((stage) => usesKey(stage, key) || stage.repairs.includes(key));
    return `${key} (for ${users.map(({ name }) => name).join(", ")})`;
  });
  const known = keys.length > 0 ? ` The keys are ${keys.join(", ")}.` : "";
  return `- "constraints": {"key": "value"}, with only those that are new or that change, each with its whole new value.${known} A key reopens the stages that use it. After a correction, no key reopens them all.`;
}

function demandOf(task: Task, condition: Condition): string[] {
  const tests = `"check": one of ${requiredChecks(task).join(", ")}; and "tests": ["name"], the exact names of the tests in it that prove this feature.`;
  switch (condition.kind) {
    case "features":
      return [
        '- It must have "features": [{"id": "f1", "description": "..."}], in the order in which they can be built.',
      ];
    case "pick":
      return ['- It must have "feature": the id of the one to build next.'];
    case "contract":
      return [`- It must have ${tests}`];
    case "proof":
      return loopOf(task.contract).some((stage) => has(stage, "contract")) ? [] : [`- ${tests}`];
    case "forest":
      return [
        `- It must have "forest". The checks that a criterion can name: ${requiredChecks(task).join(", ") || "none"}.`,
      ];
    case "report":
      return [`Unless it has "failure", it must fit this JSON Schema: ${JSON.stringify(condition.schema)}`];
    default:
      return [];
  }
}
