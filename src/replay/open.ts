import type { RecordedEntry, RecordingFormat } from "../hosts/recordings/recording.ts";
import { readText, reasonOf } from "./text.ts";
import { ValueSplitter } from "./values.ts";

export { listFiles } from "./list.ts";

export interface OpenedRecording {
  readonly format: string;
  /** Rows that were cut or not understood; final once `entries` has ended. */
  skippedRows(): number;
  /** Can be gone through once. The file is closed when that ends, or is broken off. */
  readonly entries: AsyncIterable<readonly RecordedEntry[]>;
}

const FIRST_VALUES = 50;
/** A file has to look like a run within this many characters. */
const FIRST_CHARACTERS = 16 * 1024 * 1024;
const PREVIEW_CHARACTERS = 4 * 1024 * 1024;
const NO_FORMAT = "it is JSON, but not a run in a known format";

interface Damage {
  rows: number;
  gzip: boolean;
}

/**
 * Throws an Error whose message is one short clause saying why the file is no run, without the path. `onBytes` hears
 * of bytes read from disk.
 */
export async function openRecording(
  path: string,
  formats: readonly RecordingFormat[],
  onBytes: (count: number) => void,
): Promise<OpenedRecording> {
  const damage: Damage = { rows: 0, gzip: false };
  const formatOf = (values: readonly unknown[]) => formats.find((each) => each.matches(values.slice(0, FIRST_VALUES)));
  const batches = readValues(path, onBytes, damage, (preview) => formatOf([preview]) !== undefined);

  try {
    const { value: first = [] } = await batches.next();
    const format = first.length > 0 ? formatOf(first) : undefined;
    if (!format) throw new Error(whyNoRun(first, damage));

    return {
      format: format.name,
      skippedRows: () => damage.rows,
      entries: readEntries(format, first, batches, damage),
    };
  } catch (error) {
    await batches.return(undefined);
    throw new Error(reasonOf(error), { cause: error });
  }
}

function whyNoRun(first: readonly unknown[], { rows, gzip }: Damage): string {
  if (gzip && first.length < FIRST_VALUES) return "its gzip stream is cut or damaged before a run starts";
  if (rows > first.length) return "it is not JSON, or is cut at its very start";
  if (first.length === 0) return "it is empty";
  return rows === 1 && first.length === 1 ? "it is cut or damaged JSON, with no run before the damage" : NO_FORMAT;
}

/** The first batch is enough to tell the format by. */
async function* readValues(
  path: string,
  onBytes: (count: number) => void,
  damage: Damage,
  looksLikeRun: (preview: unknown) => boolean,
): AsyncGenerator<unknown[], undefined> {
  const splitter = new ValueSplitter(() => damage.rows++);
  const onBreak = () => {
    damage.gzip = true;
  };

  let batch: unknown[] = [];
  let started = false;
  let characters = 0;
  for await (const piece of readText(path, onBytes, onBreak)) {
    batch = batch.concat(splitter.take(piece));
    const wasShort = characters <= FIRST_CHARACTERS;
    characters += piece.length;
    const long = characters > FIRST_CHARACTERS;

    if (batch.length > 0 && (started || long || batch.length + damage.rows >= FIRST_VALUES)) {
      started = true;
      yield batch.splice(0);
    } else if (!started && damage.rows >= FIRST_VALUES) {
      throw new Error("it is not JSON");
    } else if (!started && long && wasShort) {
      const preview = splitter.preview(PREVIEW_CHARACTERS);
      if (preview === undefined) throw new Error("it does not start like a run");
      if (!looksLikeRun(preview)) throw new Error(NO_FORMAT);
    }
  }

  const before = damage.rows;
  batch.push(...splitter.end());
  // A break in the middle of a row is counted with that row.
  if (damage.gzip && damage.rows === before) damage.rows++;
  yield batch;
}

async function* readEntries(
  format: RecordingFormat,
  first: unknown[],
  rest: AsyncGenerator<unknown[], undefined>,
  damage: Damage,
): AsyncGenerator<readonly RecordedEntry[]> {
  const reader = format.open();
  const skip = () => {
    damage.rows++;
  };
  const next = async () => {
    try {
      return (await rest.next()).value;
    } catch {
      skip();
    }
  };

  try {
    for (let batch: unknown[] | undefined = first; batch; batch = await next()) {
      const entries = batch.splice(0).flatMap((value) => reader.read(value, skip));
      if (entries.length > 0) yield entries;
    }

    const last = reader.end();
    if (last.length > 0) yield last;
  } finally {
    await rest.return(undefined);
  }
}
