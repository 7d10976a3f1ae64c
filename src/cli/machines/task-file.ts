import type { Source } from "../../config/cache.ts";
import { doubtAbout, keysOf } from "../../config/keys.ts";
import { assertPerson, callerIn } from "../../hosts/caller.ts";
import { allow } from "../../runner/sync/allowed.ts";
import { inspectLog } from "../../runner/sync/inspect.ts";
import { findId } from "../../tasks/chain.ts";
import { LIMITS } from "../../tasks/file/format.ts";
import { Refusal, readTaskFile, verifyTaskFile } from "../../tasks/file/read.ts";
import { writeTaskFile } from "../../tasks/file/write.ts";
import { findTask } from "../../tasks/log.ts";
import { commonLength, noteShared, type SignedLog, signedLog } from "../../tasks/signed.ts";
import { orUndefined } from "../../text/errors.ts";
import { counted } from "../../text/numbers.ts";
import { statOf } from "../../workspace/files.ts";
import { homeFolder } from "../../workspace/home.ts";
import { checkPlace, writeWhole } from "../../workspace/user-files.ts";
import { openTasks } from "../tasks/open.ts";
import { sourceAt } from "../terminal/input.ts";
import { invocation } from "../terminal/invocation.ts";
import { print, type Report } from "../terminal/report.ts";
import { describeKey, keyData } from "./key.ts";

const STREAM = "-";
const BY_SYNC = "A forest travels whole, with its branches: run `holdstrue sync`.";

export function exportTask(written: string, options: { output?: string; json?: boolean; allow?: boolean }): void {
  const opened = openTasks();
  const { database, store, worktree } = opened;
  if (/^f[\da-z]{0,7}$/i.test(written.trim()))
    throw new Error(`${findId(database, "f", written)} is a forest. ${BY_SYNC}`);

  const { id, forest } = findTask(database, written);
  if (forest) throw new Error(`Task ${id} is part of forest ${forest.id}. ${BY_SYNC}`);

  const { output: file = `${id}.tw`, json = false } = options;
  if (file === "") throw new Error("--output is empty. Give a file, or - for stdout.");

  const log = signedLog(database, id);
  if (options.allow) {
    assertPerson(callerIn(worktree), "allow what is held back");
    allow(store, [id]);
  }
  inspectLog(opened, log);

  const text = writeTaskFile(log);
  // A file that is past a limit is of no use to anyone, and this is the place to learn of it.
  readTaskFile({ name: `The file of task ${id}`, bytes: Buffer.from(text) });
  if (file !== STREAM) assertReplaceable(file, log);

  // First, so that no copy exists of events that could still be written anew.
  noteShared(database, id, log.events.length);
  if (file === STREAM) return void invocation().stdout.write(text);

  writeWhole(file, text);
  const data = { id, file, events: log.events.length, head: log.events.at(-1)?.hash };
  const signers = counted(log.signatures.length, "device");
  print(
    { data, lines: [`Wrote ${file}: ${counted(data.events, "event")} of task ${id}, signed by ${signers}.`] },
    json,
  );
}

function assertReplaceable(file: string, log: SignedLog): void {
  checkPlace(file);
  const stats = statOf(file);
  if (!stats || (stats.isFile() && stats.size === 0)) return;

  const source = stats.isFile() ? taskFileAt(file) : undefined;
  const there = source && orUndefined(() => readTaskFile(source));
  if (there?.id !== log.id)
    throw new Error(`${file} exists, and is no copy of task ${log.id}. Move it away, or give another file with -o.`);
  if (commonLength(there.events, log.events) < there.events.length)
    throw new Error(
      `${file} has events of task ${log.id} that this store lacks. Import it, or give another file with -o.`,
    );
}

/** A path, or - for stdin. */
export function taskFileAt(path: string): Source {
  if (statOf(path)?.isDirectory()) throw new Error(`${path} is a folder. Give a .tw file.`);
  return sourceAt(path, LIMITS.bytes);
}

export function verify(path: string): Report {
  const source = taskFileAt(path);
  try {
    return reportValid(source.name, verifyTaskFile(source));
  } catch (error) {
    if (!(error instanceof Refusal)) throw error;
    return { data: { valid: false, refusal: error.message }, lines: [error.message], exitCode: 1 };
  }
}

function reportValid(name: string, { log, state, format }: ReturnType<typeof verifyTaskFile>): Report {
  const { id, events, signatures } = log;
  const devices = signatures.map(({ device }) => device);
  const signers = keysOf(devices, homeFolder()).map((key, index) => ({ key, number: signatures[index]?.number }));
  const doubt = doubtAbout(devices, homeFolder());
  return {
    data: {
      valid: true,
      trusted: doubt === undefined,
      id,
      format,
      events: events.length,
      head: events.at(-1)?.hash,
      payload: state,
      signers: signers.map(({ key, number }) => ({ ...keyData(key), number })),
    },
    lines: [
      `${name} is valid: ${counted(events.length, "event")} of ${state.type} ${id}.`,
      `  ${state.title}: ${state.status}${state.phase === null ? "" : ` at ${state.phase}`}`,
      ...signers.map(({ key, number }) => `  signed up to event ${number} by ${describeKey(key)}`),
      ...(doubt === undefined ? [] : [doubt]),
    ],
  };
}
