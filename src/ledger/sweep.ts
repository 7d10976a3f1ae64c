import { ABSENT, likeness, type Version } from "../basis/version.ts";
import { saveVersion } from "../store/versions.ts";
import { LONG_LIVED_MS } from "../tree/snapshots/calls.ts";
import type { FileState } from "../tree/workspace.ts";
import type { Head } from "../workspace/git-queries.ts";
import { type Cause, type RunningWriter, suspicion, writerOf } from "./author.ts";
import { type Ledger, versionBy } from "./ledger.ts";
import { noteOwnWrite } from "./own-write.ts";
import type { CallRecord } from "./records/calls.ts";
import {
  addChange,
  advanceRevision,
  changesTo,
  type FirstSeenFile,
  findWatch,
  lastChangeTo,
  saveWatch,
  type Watch,
  watchesOf,
} from "./records/files.ts";

/**
 * Finds what has changed since the session's last event, in the files that it watches and in HEAD. As every event
 * does this, the calls that are running now are the only ones of the session that can have made a change.
 */
export function sweep(ledger: Ledger): void {
  const { database, workspace, session } = ledger;
  for (const watch of watchesOf(database, session.id)) {
    if (workspace.stamp(watch.file) !== watch.stamp) look(ledger, watch.file);
  }

  for (const [root, visit] of Object.entries(session.worktrees)) {
    if (workspace.rootOf(root) !== root) continue;

    const head = workspace.git(root).head();
    const before = describeHead(visit.head);
    const after = describeHead(head);
    visit.head = head;
    advanceRevision(database, root, root, after);
    if (before !== after)
      addChange(database, session.id, { file: root, before, after, original: false, cause: unforeseen(ledger, root) });
  }
}

function describeHead({ branch = "detached", commit = "no commit" }: Head): string {
  return `${branch} (${commit.slice(0, 9)})`;
}

/** Reads a file, watches it from now on, and records a change if it has one. Undefined if it cannot be read. */
export function look(ledger: Ledger, file: string, uncommitted = false): FileState | undefined {
  const { database, workspace, session, fileStates } = ledger;
  if (fileStates.has(file)) return fileStates.get(file);

  const watch = findWatch(database, session.id, file);
  const untouched = watch?.stamp === workspace.stamp(file);
  const fileState = workspace.read(file, untouched ? versionBy(ledger, watch.hash) : undefined);
  fileStates.set(file, fileState);
  if (!fileState) return undefined;

  const { version, stamp } = fileState;
  ledger.versions.set(version.hash, version);
  if (watch?.hash === version.hash && watch.stamp === stamp) return fileState;

  const origin = watch ? undefined : originOf(ledger, file, fileState, uncommitted);
  saveWatch(database, session.id, { file, stamp, hash: version.hash }, origin);
  if (watch?.hash === version.hash) return fileState;

  if (!workspace.recall) saveVersion(database, version);
  advanceRevision(database, workspace.rootOf(file) ?? ledger.context.root, file, version.hash);
  if (watch) recordChange(ledger, watch, fileState);
  return fileState;
}

/** A file's present version, without reading again what the sweep has just vouched for. */
export function presentOf(ledger: Ledger, file: string): Version | undefined {
  const watch = ledger.fileStates.has(file) ? undefined : findWatch(ledger.database, ledger.session.id, file);
  return watch ? versionBy(ledger, watch.hash) : look(ledger, file)?.version;
}

/** Undefined for a file that is not there, unless git says that it should be, and for a recorded run's, which has no time. */
function originOf(
  ledger: Ledger,
  file: string,
  { version, changedAt }: FileState,
  uncommitted: boolean,
): FirstSeenFile | undefined {
  const { workspace, session } = ledger;
  const root = workspace.rootOf(file) ?? ledger.context.root;
  const visit = session.worktrees[root];
  if (!uncommitted && (version.hash === ABSENT.hash || changedAt === 0)) return undefined;

  return { hash: version.hash, changedAt, commit: (visit?.head ?? workspace.git(root).head()).commit };
}

function recordChange(ledger: Ledger, { file, hash: before }: Watch, { version, text, changedAt }: FileState): void {
  const { database, session } = ledger;
  const after = version.hash;
  const writer = writerOf(
    file,
    () => likeness(after === ABSENT.hash ? undefined : (text ?? after)),
    running(ledger, changedAt),
  );

  const elsewhere = lastChangeTo(database, file);
  const byOtherSession = elsewhere?.before === before && elsewhere.after === after && elsewhere.cause.by !== undefined;

  function causeOf(): Cause {
    if (writer) return { by: writer.context, label: writer.plan.label };
    if (byOtherSession) return {};
    if (ledger.workspace.isBackgroundWrite?.(file, changedAt)) return { byCheck: true };
    return { ...unforeseen(ledger, file, changedAt), rewinds: isRewind(ledger, file, after) || undefined };
  }

  const id = addChange(database, session.id, { file, before, after, original: false, cause: causeOf() });
  if (writer) noteOwnWrite(ledger, writer, { id, file, before: versionBy(ledger, before), after: version });
}

/** No host says that the person has rewound the files. They are then as they were before a change of the session's own. */
function isRewind({ database, session, isIdle }: Ledger, file: string, hash: string): boolean {
  return (
    isIdle &&
    changesTo(database, session.id, file).some(({ before, cause }) => before === hash && cause.by !== undefined)
  );
}

function unforeseen(ledger: Ledger, file: string, changedAt = ledger.now): Cause {
  const cause = suspicion(file, running(ledger, changedAt));
  return ledger.gap ? { ...cause, remote: [...(cause.remote ?? []), ledger.context.id] } : cause;
}

function running({ unfinished, ending, context, now, isIdle }: Ledger, changedAt: number): RunningWriter[] {
  // A server that an idle agent has left running explains no change, and nor does a call that waits for permission.
  const couldWrite = ({ id, background, asked }: CallRecord) =>
    isIdle ? !background && !asked : changedAt >= (ending.get(id)?.ranFrom ?? 0);

  return unfinished
    .filter((call) => call.phase === "running" && couldWrite(call))
    .map((call) => {
      const end = ending.get(call.id);
      // A context that goes on without a call's result has left that call in the background.
      const left = call.background || (call.context === context.id && !end);
      // Tests take much of an agent's time, and seldom rewrite the files that it is working on.
      const unlikely =
        call.plan.kind === "test" || (left && now - call.startedAt > LONG_LIVED_MS) || (call.asked === true && !end);
      return { call, unlikely, ran: end && !end.failed };
    });
}
