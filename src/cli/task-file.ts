import { createReadStream } from "node:fs";
import { buffer } from "node:stream/consumers";
import { attempt } from "../basis/attempt.ts";
import { counted } from "../basis/plain.ts";
import type { Source } from "../config/cache.ts";
import { doubtAbout, keysOf } from "../config/keys.ts";
import { findId } from "../tasks/chain.ts";
import { FILE_FORMAT, LIMITS } from "../tasks/file/format.ts";
import { Refusal, readTaskFile, verifyTaskFile } from "../tasks/file/read.ts";
import { writeTaskFile } from "../tasks/file/write.ts";
import { findTask } from "../tasks/log.ts";
import { commonLength, noteShared, type SignedLog, signedLog } from "../tasks/signed.ts";
import { statOf } from "../workspace/repository.ts";
import { checkPlace, describeError, writeWhole } from "./files.ts";
import { homeFolder } from "./home.ts";
import { describeKey, keyData } from "./key.ts";
import { print, type Report } from "./report.ts";
import { openTasks } from "./task.ts";

const STREAM = "-";
const BY_SYNC = "A forest travels whole, with its branches: run `holdstrue sync`.";

export async function exportTask(written: string, options: { output?: string; json?: boolean }): Promise<void> {
  const { database } = openTasks();
  if (/^f[\da-z]{0,7}$/i.test(written.trim()))
    throw new Error(`${findId(database, "f", written)} is a forest. ${BY_SYNC}`);

  const { id, forest } = findTask(database, written);
  if (forest) throw new Error(`Task ${id} is part of forest ${forest.id}. ${BY_SYNC}`);

  const { output: file = `${id}.tw`, json = false } = options;
  if (file === "") throw new Error("--output is empty. Give a file, or - for stdout.");

  const log = signedLog(database, id);
  const text = writeTaskFile(log);
  // A file that is past a limit is of no use to anyone, and this is the place to learn of it.
  readTaskFile({ name: `The file of task ${id}`, bytes: Buffer.from(text) });
  if (file !== STREAM) await assertReplaceable(file, log);

  // First, so that no copy exists of events that could still be written anew.
  noteShared(database, log);
  if (file === STREAM) return void process.stdout.write(text);

  writeWhole(file, text);
  const data = { id, file, events: log.events.length, head: log.events.at(-1)?.hash };
  const signers = counted(log.signatures.length, "device");
  print(
    { data, lines: [`Wrote ${file}: ${counted(data.events, "event")} of task ${id}, signed by ${signers}.`] },
    json,
  );
}

async function assertReplaceable(file: string, log: SignedLog): Promise<void> {
  checkPlace(file);
  const stats = statOf(file);
  if (!stats || (stats.isFile() && stats.size === 0)) return;

  const source = stats.isFile() ? await taskFileAt(file) : undefined;
  const there = source && attempt(() => readTaskFile(source));
  if (there?.id !== log.id)
    throw new Error(`${file} exists, and is no copy of task ${log.id}. Move it away, or give another file with -o.`);
  if (commonLength(there.events, log.events) < there.events.length)
    throw new Error(
      `${file} has events of task ${log.id} that this store lacks. Import it, or give another file with -o.`,
    );
}

/** A path, or - for stdin. It reads one byte past the limit and no more, which is enough for a refusal. */
export async function taskFileAt(path: string): Promise<Source> {
  const name = path === STREAM ? "stdin" : path;
  if (statOf(path)?.isDirectory()) throw new Error(`${name} is a folder. Give a .tw file.`);

  try {
    const stream = createReadStream(path, { fd: path === STREAM ? 0 : undefined, end: LIMITS.bytes });
    return { name, bytes: await buffer(stream) };
  } catch (cause) {
    throw new Error(describeError(cause, name), { cause });
  }
}

export async function verify(path: string): Promise<Report> {
  const source = await taskFileAt(path);
  try {
    return reportValid(source.name, verifyTaskFile(source));
  } catch (error) {
    if (!(error instanceof Refusal)) throw error;
    return { data: { valid: false, refusal: error.message }, lines: [error.message], exitCode: 1 };
  }
}

function reportValid(name: string, { log, state }: ReturnType<typeof verifyTaskFile>): Report {
  const { id, events, signatures } = log;
  const devices = signatures.map(({ device }) => device);
  const signers = keysOf(devices, homeFolder()).map((key, index) => ({ key, number: signatures[index]?.number }));
  const doubt = doubtAbout(devices, homeFolder());
  return {
    data: {
      valid: true,
      trusted: doubt === undefined,
      id,
      format: FILE_FORMAT,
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
