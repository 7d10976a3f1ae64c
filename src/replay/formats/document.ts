import type { RecordedEntry, RecordingFormat } from "../../hosts/recordings/recording.ts";

/** A format in which each value is a whole run. */
export function documentFormat(
  name: string,
  isRun: (value: unknown) => boolean,
  readRun: (value: unknown, skip: () => void) => RecordedEntry[],
): RecordingFormat {
  const read = (value: unknown, skip: () => void): RecordedEntry[] => {
    if (isRun(value)) return readRun(value, skip);

    skip();
    return [];
  };
  return { name, matches: (first) => first.some(isRun), open: () => ({ read, end: () => [] }) };
}
