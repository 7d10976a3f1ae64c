import { oneWayDigest } from "../../basis/digest.ts";
import type { Check } from "../../config/config.ts";
import type { Repo } from "../../tree/repo.ts";
import { latestScan, type Scan } from "../../tree/scan.ts";
import { type RunStart, runStartOf } from "../../tree/touched.ts";
import { Capture, safe } from "../checks/capture.ts";
import { notePartial } from "../checks/partial.ts";
import { definitionOf, type Runner } from "../checks/receipt.ts";
import { recordRun } from "../checks/record.ts";
import { runsTests } from "../checks/runs-tests.ts";
import type { Matches } from "./matching.ts";
import { creditParts } from "./parts.ts";
import { keepPending } from "./pending.ts";
import type { TestLine } from "./test-line.ts";

/** How an agent's shell command ended, as its host tells it. */
export interface Exit {
  /** Undefined if the host does not know, as when the command goes on in the background or was interrupted. */
  readonly code: number | undefined;
  readonly duration?: number;
  /** What really ran, if the host says. Another hook may have rewritten the command. */
  readonly command?: string;
  /** `whole`: no part of it is missing. */
  output(): { readonly text: string; readonly whole: boolean };
}

/** What an agent's command line may prove. */
interface Expected extends Matches {
  readonly testLine?: TestLine;
}

interface Pending extends Expected {
  readonly version: 1;
  /** The start of the run, under the key that the stored record has. */
  readonly outset: RunStart;
  readonly command: string;
  readonly commandDigest: string;
  /** Of the checks that it matches, in their order. */
  readonly definitions: readonly string[];
}

/** `timeout` exits with this, and a shell with more than 128 after a signal. */
const TIMED_OUT = 124;
const SIGNALLED = 128;

/** Notes the files as they are before an agent's command runs checks. */
export function beginOwnRun(repo: Repo, file: string, command: string, found: Expected, present: Scan): void {
  const { evidenceStore, config } = repo;
  const { testLine } = found;
  const definitions = found.matches.flatMap(({ check }) =>
    config.checks.filter(({ name }) => name === check).map(definitionOf),
  );
  const pending: Pending = {
    version: 1,
    ...found,
    testLine: testLine && { ...testLine, command: safe(testLine.command) },
    outset: runStartOf(present),
    command: safe(command).slice(0, 2000),
    commandDigest: oneWayDigest(command.trim()),
    definitions,
  };
  keepPending(evidenceStore, file, pending);
}

/** Makes a receipt for each check that the command ran, and a part for each of which it ran some tests. */
export function endOwnRun(repo: Repo, file: string, exit: Exit, by: Runner): void {
  const pending = repo.evidenceStore.readRecord<Pending>(file, 1);
  repo.evidenceStore.remove(file);
  if (!pending) return;

  const { outset: start, command, alone, mayMove, definitions, testLine } = pending;
  const duration = exit.duration ?? Date.now() - start.startedAt;
  const rewritten = exit.command !== undefined && oneWayDigest(exit.command.trim()) !== pending.commandDigest;
  const present = latestScan(repo);
  const { text, whole } = exit.output();
  const passing: string[] = [];
  const capture = new Capture(({ name, outcome }) => outcome === "passed" && passing.push(name));
  capture.add(Buffer.from(text));
  const { log, tests } = capture.finish();

  const ran = pending.matches.flatMap((match, index) => {
    const check = repo.config.checks.find(
      (each) => each.name === match.check && definitionOf(each) === definitions[index],
    );
    return check && !check.doubt ? [{ ...match, check }] : [];
  });
  const testers = ran.length > 1 ? ran.filter(({ check }) => runsTests(check)) : ran;

  const proven = new Set<Check>();
  for (const { check, sole, options } of ran) {
    const isToldAlike = options === undefined || (options === "looks" && Boolean(tests?.failing.length));
    const doubt = rewritten ? "another hook rewrote it" : doubtIn(exit.code, sole, isToldAlike);
    if (doubt !== undefined) {
      notePartial(repo.evidenceStore, check.name, doubt, rewritten ? 0 : duration);
      continue;
    }

    proven.add(check);
    recordRun(repo, check, start, present, {
      by,
      command,
      log,
      alone,
      mayMove,
      exitCode: exit.code ?? null,
      duration,
      chained: !sole || !alone,
      tests: whole && testers.length === 1 && testers[0]?.check === check && (alone || sole) ? tests : undefined,
    });
  }

  if (!testLine || rewritten || exit.code === undefined) return;
  const unproven = repo.config.checks.filter((check) => !check.doubt && !proven.has(check) && runsTests(check));
  creditParts(repo, unproven, testLine, {
    start,
    present,
    by,
    command,
    duration,
    code: exit.code,
    log,
    tests,
    passing,
  });
}

function doubtIn(code: number | undefined, sole: boolean, isToldAlike: boolean): string | undefined {
  if (code === undefined) return "it was interrupted, timed out or left in the background";
  if (code === TIMED_OUT || code < 0 || (code > SIGNALLED && code < SIGNALLED + 32))
    return "it timed out or was killed";
  if (code === 0) return undefined;
  if (!sole) return "another command on its line may have failed";
  return isToldAlike ? undefined : "it failed with other options";
}
