import { ABSENT, type Version } from "../basis/version.ts";

/** One line. All versions that have it share the slot, so learning its text is no change. */
export interface ShadowLine {
  /** Until the line has been shown, a mark that no other line has. */
  text: string;
  /** The number of the call that last showed or wrote it. */
  seenAt: number;
}

/** The end of a file, which grows as the run shows more of it. */
interface Tail {
  readonly slots: ShadowLine[];
  /** Whether the file may go on after these. */
  open: boolean;
}

interface Generation {
  readonly hash: string;
  readonly slots: readonly ShadowLine[];
  readonly tail: Tail;
  /** How many of the tail's slots had been learnt, and are among `slots` if they are still there. */
  readonly tailFrom: number;
}

const UNKNOWN = "\u0002";
/** Stands for all the lines that may follow. */
const MORE = `${UNKNOWN}more`;

export const isKnown = ({ text }: ShadowLine) => !text.startsWith(UNKNOWN);

/** Hosts trim lines, and some editors show tabs as spaces. */
export function isSameLine(a: string, b: string): boolean {
  const [one, other] =
    a.includes("\t") === b.includes("\t") ? [a, b] : [a, b].map((line) => line.replace(/[ \t]+/g, " "));
  return one?.trimEnd() === other?.trimEnd();
}

/** Counts on through all runs, as the ledger remembers the differences between versions by their hashes. */
let serial = 0;

export function unknownSlot(): ShadowLine {
  return { text: UNKNOWN + ++serial, seenAt: 0 };
}

/** A file as far as a recorded run has shown it, with its earlier versions. It starts as one of which nothing is known. */
export class ShadowFile {
  /** The latest call that changed it in a way that could not be followed. */
  blurredAt = 0;
  readonly #generations = new Map<string, Generation>();
  readonly #versions = new Map<string, Version>();
  #present: Generation | undefined;

  constructor(private readonly register: (hash: string, file: ShadowFile) => void) {
    this.replace([], "open");
  }

  get hash(): string {
    return this.#present?.hash ?? ABSENT.hash;
  }

  /** Whether it may have more lines than `slots`. */
  get open(): boolean {
    return this.#present?.tail.open ?? false;
  }

  slots(generation = this.#present): ShadowLine[] {
    return generation ? generation.slots.concat(generation.tail.slots.slice(generation.tailFrom)) : [];
  }

  version(hash = this.hash): Version {
    const generation = this.#generations.get(hash);
    if (!generation) return ABSENT;

    const known = this.#versions.get(hash);
    if (known) return known;

    const lines = this.slots(generation).map(({ text }) => text);
    const version = { hash, sealed: false, lines: generation.tail.open ? [...lines, MORE] : lines };
    if (this.#versions.size > 8) this.#versions.clear();
    this.#versions.set(hash, version);
    return version;
  }

  /** Fills in lines of the present version. `ends`: the file has no more than these. */
  learn(lines: ReadonlyMap<number, string>, ends: boolean, now: number): void {
    const slots = this.slots();
    const tail = this.#present?.tail;
    for (const [line, text] of lines) {
      while (tail?.open && slots.length < line) {
        const added = unknownSlot();
        slots.push(added);
        tail.slots.push(added);
      }

      const slot = slots[line - 1];
      if (slot && !isKnown(slot)) slot.text = text;
      if (slot) slot.seenAt = now;
    }
    if (tail && ends) tail.open = false;
    this.#versions.clear();
  }

  /** Makes a new version. Its end is the present one's, or one that is not known, or right after these lines. */
  replace(slots: readonly ShadowLine[], end: "same" | "open" | "closed"): void {
    const tail = (end === "same" && this.#present?.tail) || { slots: [], open: end !== "closed" };
    this.#present = { hash: `shadow-${++serial}`, slots, tail, tailFrom: tail.slots.length };
    this.#generations.set(this.#present.hash, this.#present);
    this.register(this.#present.hash, this);
  }

  /** Takes lines that were made from those of `version`, of this file or another. */
  write(lines: readonly string[], now: number): void {
    const open = lines.at(-1) === MORE;
    const body = open ? lines.slice(0, -1) : lines;
    // Something was added after the part that is not known.
    if (body.includes(MORE)) {
      this.blur(now);
      return;
    }

    const old = this.slots();
    if (
      this.#present &&
      open === this.open &&
      body.length === old.length &&
      body.every((text, index) => text === old[index]?.text)
    )
      return;

    const unknown = new Map(old.flatMap((slot) => (isKnown(slot) ? [] : [[slot.text, slot] as const])));
    const slotOf = (text: string, index: number): ShadowLine => {
      const same = [old[index], old[index + old.length - body.length]].find((slot) => slot?.text === text);
      return same ?? (text.startsWith(UNKNOWN) ? (unknown.get(text) ?? unknownSlot()) : { text, seenAt: now });
    };
    this.replace(body.map(slotOf), open ? (this.open ? "same" : "open") : "closed");
  }

  /** A change of which nothing is known. The lines stand until a read says otherwise. */
  blur(now: number): void {
    this.replace(this.slots(), "same");
    this.blurredAt = now;
  }

  /** Its content is all new, and none of it is known. */
  forget(): void {
    this.replace([], "open");
  }

  remove(): void {
    this.#present = undefined;
  }
}
