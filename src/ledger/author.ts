import type { CallRecord } from "./records/calls.ts";
import type { Context } from "./records/sessions.ts";

export type Author = "self" | "other" | "unknown";

/** Which of a session's own contexts could have made a change. With none, someone else made it. */
export interface Cause {
  /** The context whose call set out to make this change. */
  readonly by?: number;
  /** Contexts with a call running that could have made it. */
  readonly suspects?: readonly number[];
  /** Contexts that could have made it only through a test, a long-lived background command or an unrecorded call. */
  readonly remote?: readonly number[];
  /** The likeliest of those calls. */
  readonly label?: string;
  /** The agent of another session that made it, once that is known for sure. */
  readonly maker?: string;
  /** Whether it only takes the session's own work back, as when the person rewinds the conversation. */
  readonly rewinds?: true;
  /** Whether a check made it in the background, so that it is nobody's work. */
  readonly byCheck?: true;
}

export interface RunningWriter {
  readonly call: CallRecord;
  /** Whether it could write files, but is far less likely to have than a person. */
  readonly unlikely: boolean;
  /** Whether the host says that it ran. Undefined while it has not ended. */
  readonly ran?: boolean;
}

/** The call that was about to give a file this very content, or to write it in a way that we cannot foresee. */
export function writerOf(
  file: string,
  likeness: () => string,
  running: readonly RunningWriter[],
): CallRecord | undefined {
  const writers = running.flatMap((each) =>
    each.call.plan.writes.flatMap((write) => (write.file === file ? [{ ...each, write }] : [])),
  );
  if (writers.length === 0) return undefined;

  const actual = likeness();
  const foreseen = writers.findLast(({ write }) => write.likeness === actual);
  const named = writers.findLast(
    ({ write, unlikely, ran }) => !unlikely && ran !== false && write.likeness === undefined && !write.fails,
  );
  return (foreseen ?? named)?.call;
}

/** The cause of a change that no call set out to make. */
export function suspicion(file: string, running: readonly RunningWriter[]): Cause {
  const able = running.filter(({ call: { plan }, ran }) => {
    if (plan.opaque || plan.folders.some((folder) => file.startsWith(`${folder}/`))) return true;
    return plan.writes.some((write) => write.file === file && (write.fails ? ran === true : ran !== false));
  });
  const near = able.filter(({ unlikely }) => !unlikely).map(({ call }) => call);
  const remote = able.filter(({ unlikely }) => unlikely).map(({ call }) => call.context);
  return {
    suspects: near.map(({ context }) => context),
    remote,
    label: (near.at(-1) ?? able.at(-1)?.call)?.plan.label,
  };
}

export function authorOf(cause: Cause, viewer: Context): Author {
  if (cause.by !== undefined && (cause.by === viewer.id || viewer.agent === "")) return "self";
  return mayBeOwn(cause, viewer) || cause.remote?.some((id) => mayBelong(id, viewer)) ? "unknown" : "other";
}

/** Whether undoing a change is held: it is someone else's, or only a remote chance says otherwise. */
export function isProtected(cause: Cause, viewer: Context): boolean {
  return !mayBeOwn(cause, viewer) && !cause.rewinds;
}

function mayBeOwn({ by, suspects = [], byCheck }: Cause, viewer: Context): boolean {
  return byCheck || (by === undefined ? suspects : [by]).some((id) => mayBelong(id, viewer));
}

/** Hosts do not say who started a subagent, so for a subagent that starts others, any later one may be its own. */
function mayBelong(id: number, viewer: Context): boolean {
  return id === viewer.id || viewer.agent === "" || (viewer.delegated && id > viewer.id);
}
