import { ABSENT } from "../basis/version.ts";
import { isKnown, isSameLine, type ShadowFile, type ShadowLine, unknownSlot } from "./shadow-file.ts";
import type { Showing } from "./showing.ts";

/** Where a result contradicts what was known of a file. */
export interface Contradiction {
  readonly line: number;
  /** The call that had last shown or written what it contradicts. */
  readonly since: number;
}

const isBlank = (text: string) => text.trim() === "";

export function conflictWith(file: ShadowFile, { lines, ends }: Showing): Contradiction | undefined {
  if (file.hash === ABSENT.hash) return { line: 1, since: 0 };

  const slots = file.slots();
  let last = 0;
  for (const [line, text] of lines) {
    const slot = slots[line - 1];
    if (slot && isKnown(slot) && !isSameLine(slot.text, text)) return { line, since: slot.seenAt };
    if (!slot && !file.open && !isBlank(text)) return { line, since: slots.at(-1)?.seenAt ?? 0 };
    last = line;
  }

  const beyond = ends ? slots.slice(last).find((slot) => isKnown(slot) && !isBlank(slot.text)) : undefined;
  return beyond && { line: last + 1, since: beyond.seenAt };
}

/**
 * Makes the least change to a file that agrees with a result. Lines outside the result are kept, moved as far as those
 * in it have moved. If they have changed too, the read that shows so will correct them.
 */
export function reconcile(file: ShadowFile, { lines, ends }: Showing, now: number): void {
  const old = file.slots();
  const places = new Map<string, number | undefined>();
  old.forEach(({ text }, index) => void places.set(text, places.has(text) ? undefined : index + 1));

  const numbers = [...lines.keys()].sort((a, b) => a - b);
  const first = numbers[0] ?? 1;
  const last = numbers.at(-1) ?? 0;
  const shiftOf = (line: number) => {
    const text = lines.get(line) ?? "";
    const place = isBlank(text) ? undefined : places.get(text);
    return place === undefined ? undefined : line - place;
  };

  let shift = numbers.map(shiftOf).find((each) => each !== undefined) ?? 0;
  const slots: ShadowLine[] = old.slice(0, Math.max(0, Math.min(first - 1, first - 1 - shift)));
  while (slots.length < first - 1) slots.push(unknownSlot());

  const used = new Set(slots);
  for (let line = first; line <= last; line++) {
    shift = shiftOf(line) ?? shift;
    const slot = old[line - shift - 1];
    const text = lines.get(line);
    const fits = slot && !used.has(slot) && (text === undefined || !isKnown(slot) || slot.text === text);
    slots.push(fits ? slot : text === undefined ? unknownSlot() : { text, seenAt: now });
    if (fits) used.add(slot);
  }

  const rest = ends ? [] : old.slice(Math.max(0, last - shift)).filter((slot) => !used.has(slot));
  file.replace([...slots, ...rest], ends ? "closed" : rest.length > 0 ? "same" : "open");
  file.blurredAt = now;
}
