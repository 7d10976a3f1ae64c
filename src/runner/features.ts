/** Whether features pass, by their named tests in the checks that the runner ran. */

import type { FeatureProof, StageFault } from "../tasks/events.ts";
import { requiredChecks } from "../tasks/task.ts";
import { listOf, quote } from "../text/plain.ts";
import { readProofInHand } from "../workflow/feature-reports.ts";
import { casesOf, outcomeOf } from "./cases.ts";
import { runChecks } from "./checks.ts";
import { conclude, type Run } from "./context.ts";

/** Says what keeps a proof from holding. */
type Prover = (proof: FeatureProof | undefined) => string[];

/** Runs the task's checks, and takes the mark from each feature whose tests no longer pass. */
async function survey(run: Run): Promise<{ fault?: StageFault; gapsIn: Prover }> {
  const { task, repo } = run;
  const names = requiredChecks(task);
  const cases = (check: string) => casesOf(repo, check, task.receipts.get(check)?.receipt);
  const fault = await runChecks(run, names, (check) => cases(check) === undefined);
  const known = new Map(names.map((check) => [check, cases(check) ?? []]));
  const gapsIn: Prover = (proof) =>
    (proof?.tests ?? []).flatMap((test) => {
      const outcome = outcomeOf(test, known.get(proof?.check ?? "") ?? []);
      return outcome === "passed" ? [] : `the test ${quote(test, 300)} ${outcome}`;
    });
  if (fault?.type === "environment") return { fault, gapsIn };

  const lost = [...task.loop.marks].filter(([, proof]) => gapsIn(proof).length > 0);
  const cause = listOf(lost.flatMap(([, proof]) => gapsIn(proof)));
  if (lost.length > 0) conclude(run, { type: "regressed", features: lost.map(([id]) => id), cause });
  return { fault, gapsIn };
}

/** Between features, and after the last. Only a fault of the environment is returned. */
export async function surveyMarks(run: Run): Promise<StageFault | undefined> {
  const { fault } = await survey(run);
  if (fault?.type === "environment") return fault;

  conclude(run, { type: "surveyed", tree: run.files.latest.tree });
  return undefined;
}

/** Undefined if the checks pass, with the tests of the feature in hand and of all that have ever had a mark. */
export async function proveFeature(run: Run): Promise<StageFault | undefined> {
  const { task, files } = run;
  const { fault, gapsIn } = await survey(run);
  if (fault?.type === "environment") return fault;

  const broken = [...task.loop.regressed].filter(([, proof]) => gapsIn(proof).length > 0);
  if (broken.length > 0) {
    const cause = `${listOf(broken.map(([id]) => id))} regressed: ${listOf(broken.flatMap(([, proof]) => gapsIn(proof)))}`;
    return { type: "test", cause, detail: fault?.detail };
  }
  if (fault) return fault;

  const reading = readProofInHand(task);
  if ("flaw" in reading) return { type: "incomplete", cause: reading.flaw };

  const proof = reading.value;
  const gaps = gapsIn(proof);
  if (proof && gaps.length > 0)
    return unnamed(run, proof.check) ?? { type: "test", cause: `in check ${proof.check}, ${listOf(gaps, 10)}` };
  return proof || task.loop.regressed.has(task.loop.current ?? "") || files.latest.tree !== task.loop.from
    ? undefined
    : { type: "incomplete", cause: "no file has changed for this feature" };
}

/** No agent can mend this, since the command is pinned. */
function unnamed({ task, repo }: Run, check: string): StageFault | undefined {
  if (casesOf(repo, check, task.receipts.get(check)?.receipt)?.length) return undefined;

  const cause = `check ${check} names no test that it ran. If it ran some, give it a verbose reporter or a "report", trust that, and run with --repin`;
  return { type: "environment", cause, lasting: true, guessed: true };
}
