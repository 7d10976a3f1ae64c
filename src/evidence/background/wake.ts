/** Reaches a session that is idle, and so makes no event: an alert for the person, and a wake for the agent. */
import { rmSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { digest } from "../../basis/digest.ts";
import { userStateFolder } from "../../store/faults.ts";
import { iso } from "../../text/time.ts";
import type { Repo } from "../../tree/repo.ts";
import { startDetached } from "../../workspace/process.ts";
import { readRecord, writeRecord } from "../../workspace/record.ts";
import { failureOf } from "../checks/diagnosis.ts";
import { MAX_RETURNS } from "../stop/guard.ts";
import { type SessionName, updateWork, workOf } from "../stop/work.ts";
import { alertPath } from "./alert.ts";
import { BACKGROUND_VARIABLE, changeState } from "./control.ts";
import { latesFor } from "./results.ts";
import { type LateResult, listenerIn, readState } from "./state.ts";
import { type Late, lateLine } from "./text.ts";

/** The person's line for the results that have had no alert. An alert is easily missed, so the next event tells them again. */
export function takeAlert(repo: Repo, name: SessionName): string | undefined {
  const lates = takeOnce(repo, name, "hasAlerted", ({ forPerson }) => forPerson);
  return lates.map(lateLine).join("\n") || undefined;
}

/** Whether to wake the idle agent, which then hears of the failure at that prompt. A wake counts as a stop's return. */
export function takeWake(repo: Repo, name: SessionName): boolean {
  const { evidenceStore, config } = repo;
  const promptAt = listenerIn(readState(evidenceStore), name)?.idleAfter;
  if (config.background !== "wake" || promptAt === undefined) return false;

  const { returns } = workOf(evidenceStore, name);
  const sincePrompt = returns?.promptAt === promptAt ? returns : undefined;
  const reasons = sincePrompt?.reasons ?? [];
  if (reasons.length >= MAX_RETURNS) return false;

  const fresh = takeOnce(repo, name, "hasWoken", ({ forAgent }) => forAgent)
    .filter(({ changed, othersEdits }) => changed?.length === 0 && !othersEdits)
    .map(({ receipt }) => failureOf(receipt))
    .filter((reason) => !reasons.flat().includes(reason));
  const counted = { ...sincePrompt, promptAt, reasons: [...reasons, fresh] };
  return fresh.length > 0 && updateWork(evidenceStore, name, { returns: counted });
}

function takeOnce(
  repo: Repo,
  name: SessionName,
  mark: "hasAlerted" | "hasWoken",
  isFor: (result: LateResult) => boolean,
): Late[] {
  const isDue = (result: LateResult) => isFor(result) && !result[mark];
  if (!listenerIn(readState(repo.evidenceStore), name)?.results.some(isDue)) return [];

  const lates = latesFor(repo, name);
  return changeState(repo.evidenceStore, (state) => {
    const due = listenerIn(state, name)?.results.filter((result) => isDue(result) && lates.has(result.receipt)) ?? [];
    for (const result of due) result[mark] = true;
    return due.flatMap(({ receipt }) => lates.get(receipt) ?? []);
  });
}

interface WakeCommand {
  readonly version: 1;
  readonly argv: readonly string[];
}

/** Outside the repository, since an agent that could write a command there would have it run outside its sandbox. */
const commandsFolder = (home: string, run: string) => join(userStateFolder(home), "wake", digest(run));

const commandPath = (home: string, run: string, { host, session }: SessionName) =>
  join(commandsFolder(home, run), `${digest(`${host} ${session}`)}.json`);

export function keepWakeCommand(home: string, run: string, name: SessionName, argv: readonly string[]): void {
  const record: WakeCommand = { version: 1, argv };
  writeRecord(commandPath(home, run, name), record);
}

export function forgetWakeCommands(home: string, run: string): void {
  rmSync(commandsFolder(home, run), { recursive: true, force: true });
}

/** For the run, once it has stored results for these sessions. */
export function raiseAlert(repo: Repo, run: string, names: readonly SessionName[]): void {
  const { [BACKGROUND_VARIABLE]: _, ...env } = process.env;
  for (const name of names) {
    const [program, ...args] = readRecord<WakeCommand>(commandPath(repo.home, run, name), 1)?.argv ?? [];
    if (program !== undefined && takeWake(repo, name)) startDetached(program, args, repo.worktree.root, env);
  }
  if (names.length > 0) writeFileSync(alertPath(repo.worktree), `${iso(Date.now())}\n`);
}
