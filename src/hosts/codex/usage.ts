import type { Context } from "../../ledger/records/sessions.ts";
import type { Assignment } from "../drivers/driver.ts";
import type { ProgressUpdate } from "../drivers/progress.ts";
import { linesSince, sizeOf } from "../hooks/transcript.ts";
import { type Fields, fieldsAt, isFields, numberAt, parseJson } from "../payload.ts";
import { denialReader } from "./denials.ts";
import { isOutput, rolloutAt } from "./rollout.ts";

interface Reading {
  readonly path: string;
  readonly isMain: boolean;
  offset: number;
  turns: number;
  /** Whether a call has had its result since the last count of tokens. */
  called: boolean;
}

/** `--json` shows no model turns or denials, and tokens only at a good end. The rollouts do, and our hooks know where. */
export function followRollouts(assignment: Assignment): (contexts: readonly Context[]) => ProgressUpdate[] {
  const readings = new Map<string, Reading>();
  const readDenial = denialReader(assignment);
  return (contexts) =>
    contexts.flatMap(({ agent, bookmark }) => {
      const path = rolloutAt(bookmark);
      if (path === undefined) return [];

      const reading = readings.get(path) ?? { path, isMain: agent === "", offset: 0, turns: 0, called: false };
      readings.set(path, reading);
      return itemsGained(reading).flatMap((item) => [...readDenial(item), ...readItem(reading, item)]);
    });
}

function itemsGained(reading: Reading): Fields[] {
  const size = sizeOf(reading.path) ?? 0;
  if (size <= reading.offset) return [];

  const { lines, offset } = linesSince(reading.path, reading.offset, size);
  reading.offset = offset;
  return lines
    .map(parseJson)
    .filter(isFields)
    .map((row) => fieldsAt(row, "payload"));
}

/** A turn's count of tokens follows its calls' results. */
function readItem(reading: Reading, item: Fields): ProgressUpdate[] {
  reading.called ||= isOutput(item);
  const usage = fieldsAt(fieldsAt(item, "info"), "total_token_usage");
  const tokens = numberAt(usage, "total_tokens");
  if (item.type !== "token_count" || tokens === undefined) return [];

  const shares = { cached: numberAt(usage, "cached_input_tokens"), output: numberAt(usage, "output_tokens") };
  const used: ProgressUpdate[] = [
    { kind: "tokens", part: reading.path, tokens },
    { kind: "shares", part: reading.path, shares },
    // One count can be written twice.
    { kind: "turn", id: `${reading.path} ${tokens}` },
  ];
  if (!reading.called) return used;

  reading.called = false;
  reading.turns++;
  return [...used, { kind: "continues", turns: reading.isMain ? reading.turns : undefined }];
}
