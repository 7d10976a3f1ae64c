import { failureOf } from "../checks/diagnosis.ts";
import type { Standing } from "../checks/standing.ts";
import * as text from "../text.ts";

/** A check that the agent is to run, as we may not. `command` is given where its own would leave no receipt. */
export interface RequestedCheck {
  readonly standing: Standing;
  readonly command?: string;
}

/** All that the stop guard's decision rests on. */
export interface Stop {
  /** The checks whose inputs the turn changed, after any runs. */
  readonly looks: readonly text.Look[];
  readonly requests: readonly RequestedCheck[];
  /** Tells these files from others. */
  readonly tree: string;
  /** For each time that it has been sent back since the user spoke, what for. */
  readonly returns: readonly (readonly string[])[];
}

export interface SendBack {
  readonly text: string;
  readonly reasons: readonly string[];
  readonly failures: readonly text.Look[];
}

export const MAX_RETURNS = 3;

/** Sends the agent back for what is new to it. Undefined if it may stop. */
export function decideStop({ looks, requests, tree, returns }: Stop): SendBack | undefined {
  const failures = looks.filter(isOwnFailure);
  const receipts = failures.flatMap(({ standing }) => standing.receipt ?? []);
  const reasons = [...receipts.map(failureOf), ...requests.map(({ standing }) => `${standing.check.name} ${tree}`)];
  const fresh = reasons.filter((reason) => !returns.flat().includes(reason));

  if (fresh.length === 0 || returns.length >= MAX_RETURNS) return undefined;

  return { text: text.sendBack(failures, requests), reasons: fresh, failures };
}

function isOwnFailure({ standing: { check, status }, earlier, findings, isClaimed }: text.Look): boolean {
  // A command that is not found is the agent's own mistake if the check ran before it edited the script.
  const selfBlocked = status === "blocked" && earlier === "different" && findings.some(({ kind }) => kind === "script");
  return (status === "failed" || selfBlocked) && check.when === "stop" && (earlier !== "same" || isClaimed === true);
}

const OPTION = /^\s*([-*+•]|\(?(\d+|[a-z])[.)])\s/i;
const ENDS_ASKING = /[?？][\s*_"'”’)\]]*(\([^()]*\)\.?)?$/;
const ASKS_THE_READER = /\b(you|your|I|me|we|should|shall|want|which|prefer)\b[^.?!]*\?[\s*_"”)]/i;
/** How much advice may follow a question. */
const MAX_AFTERWORD = 400;

/** Whether a message ends on a question, which may be followed by the answers to choose from, or by advice. */
export function isQuestion(message: string): boolean {
  const lines = message
    .split("\n")
    .map((line) => line.trimEnd())
    .filter(Boolean);
  const last = lines.findLast((line) => !OPTION.test(line) && !/^\s/.test(line));
  return [last, lines.at(-1)].some(
    (line = "") => ENDS_ASKING.test(line.slice(-300)) || ASKS_THE_READER.test(line.slice(-MAX_AFTERWORD)),
  );
}
