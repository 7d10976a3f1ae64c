import { CONFIG_FILE } from "../../config/config.ts";
import type { InForce, NamedCheck } from "../../config/trust.ts";
import { listOf, plain } from "../../text/plain.ts";
import type { Repo } from "../../tree/repo.ts";
import { scan } from "../../tree/scan.ts";
import { runningInBackground } from "../background/control.ts";
import { areOutputs } from "./outputs.ts";
import type { Receipt } from "./receipt.ts";
import { type CheckRunOptions, runCheck } from "./run.ts";
import { judge } from "./standing.ts";

/** `listed` are the checks to report on, and `wanted` those of them to run. Throws if there are none. */
export function chooseChecks(
  { checks, problem }: InForce,
  names: readonly string[],
): { listed: readonly NamedCheck[]; wanted: NamedCheck[] } {
  if (checks.length === 0)
    throw new Error(problem ?? `No checks are named. Add them to ${CONFIG_FILE}; \`holdstrue init\` proposes some.`);

  const all = listOf(
    checks.map(({ name }) => name),
    20,
  );
  const named = (name: string) => {
    const found = checks.find((each) => each.name === name);
    if (!found) throw new Error(`There is no check "${plain(name)}". The checks are ${all}.`);
    return found;
  };
  const listed = names.length > 0 && !problem ? [...new Set(names)].map(named) : checks;
  const wanted = listed.filter(({ when }) => names.length > 0 || when !== "manual");
  if (wanted.length === 0) throw new Error(`Every check is manual. Name one: ${all}.`);
  return { listed, wanted };
}

export interface RunningAll extends CheckRunOptions {
  /** Whether to run those too that have a current passing receipt. */
  readonly force?: boolean;
  /** Hears of a run that another caller made. */
  readonly onShared?: (receipt: Receipt) => Promise<void>;
}

/** Returns the names of those that ran. One that has passed runs once more if another's output makes it stale. */
export async function runAll(
  repo: Repo,
  checks: readonly NamedCheck[],
  wantedAt: number,
  running: RunningAll,
): Promise<Set<string>> {
  const ran = new Set<string>();
  if (checks.length === 0) return ran;

  let present = scan(repo);
  const standingOf = (check: NamedCheck) => judge(repo, present).standingOf(check);
  const passed: NamedCheck[] = [];

  async function run(check: NamedCheck): Promise<boolean> {
    const result = await runCheck(repo, check, wantedAt, running, present);
    present = result?.after ?? present;
    if (result?.shared) await running.onShared?.(result.receipt);
    if (result) ran.add(check.name);
    return result?.receipt.outcome === "passed" && result.receipt.disturbed.length === 0;
  }

  // Any other run would make that one give way.
  const shared = runningInBackground(repo)[0]?.check;
  for (const check of checks.toSorted((a, b) => Number(b.name === shared) - Number(a.name === shared))) {
    const { status } = standingOf(check);
    if (status === "unknown") continue;
    if ((status === "passed" && !running.force) || (await run(check))) passed.push(check);
  }

  for (const check of ran.size > 0 ? passed : []) {
    const { status, because, changed } = standingOf(check);
    if (status === "stale" && (because === "used" || areOutputs(repo, changed))) await run(check);
  }
  return ran;
}
