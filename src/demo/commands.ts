/** Runs the real `holdstrue` in a demo's repository. */

import { isFields, parseJson, requiredText } from "../hosts/payload.ts";
import { thisProgram } from "../program.ts";
import { decode } from "../text/decode.ts";
import { lastLine } from "../text/plain.ts";
import { type Ended, runProgram, runProgramLater } from "../workspace/process.ts";

export interface DemoCheckout {
  readonly root: string;
  readonly env: NodeJS.ProcessEnv;
}

const WAITING_FOR_A_PERSON = 3;

export function runHoldstrue({ root, env }: DemoCheckout, args: readonly string[], input = ""): Ended {
  const [node, script] = thisProgram();
  return runProgram(node, [script, ...args], { cwd: root, env, input });
}

export function runHoldstrueLater({ root, env }: DemoCheckout, args: readonly string[]): Promise<Ended> {
  const [node, script] = thisProgram();
  return runProgramLater(node, [script, ...args], { cwd: root, env });
}

/** What a command printed on stdout. Throws unless it succeeded or waits for a person. */
export function outputOf(args: readonly string[], { status, stdout, stderr }: Ended): string {
  if (status !== 0 && status !== WAITING_FOR_A_PERSON)
    throw new Error(`The demo's \`holdstrue ${args[0]}\` failed: ${lastLine(stderr)}`);
  return decode(stdout);
}

/** The `id` in what a command printed as JSON. */
export function idIn(output: string): string {
  const answer = parseJson(output);
  return requiredText(isFields(answer) ? answer : {}, "id");
}
