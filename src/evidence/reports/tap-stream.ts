import { type Batch, createBatch, pour } from "./batch.ts";
import type { Tally } from "./tally.ts";
import { type Point, tallyPoint } from "./tap-point.ts";

const NO_CASES = createBatch();

/** One run's TAP: its plan, and the tree of its points, which it tallies as each branch is complete. */
export class TapStream {
  readonly #tally: Tally;
  /** Whether a version or a plan has shown that this is TAP. Until then even its top points wait. */
  #isTap: boolean;
  #plan: number | undefined;
  /** How many points with no indent it has had. */
  #points = 0;
  /** Whether an indented plan has shown that the indented points are subtests. */
  #hasSubplan = false;
  /** By indent, the cases that wait for their parent. */
  readonly #waiting = new Map<number, Batch>();
  /** By indent, the points whose braces are open. */
  readonly #parents = new Map<number, Point>();
  /** The latest point, which a YAML block or a brace may still follow. */
  #latest: Point | undefined;

  constructor(tally: Tally, isTap: boolean, plan?: number) {
    this.#tally = tally;
    this.#isTap = isTap;
    this.#plan = plan;
  }

  get latest(): Point | undefined {
    return this.#latest;
  }

  /** False for a point that starts the next run, and is not taken. */
  takePoint(point: Point): boolean {
    this.closeBraces(point.indent);
    if (this.#startsNextRun(point)) return false;

    if (point.indent === 0) {
      // Indented points before the first, with nothing to show that they are TAP, were some other program's words.
      if (this.#points === 0 && !this.#isTap && !this.#hasSubplan) this.#waiting.clear();
      this.#points += 1;
    }
    this.#latest = point;
    return true;
  }

  /** False for a plan that starts the next run, and is not taken. */
  takePlan(plan: number): boolean {
    this.closeBraces(0);
    const isOwn = this.#plan === undefined && (this.#isTap || this.#points === plan);
    if (!isOwn) return false;

    this.#tallyWaiting();
    this.#isTap = true;
    this.#plan = plan;
    return true;
  }

  takeSubplan(): void {
    this.#hasSubplan = true;
  }

  /** A run that bails out is TAP, and owes no more points. */
  bailOut(): void {
    this.#isTap = true;
    this.#plan = 0;
    this.closeBraces(0);
  }

  hasOpenBrace(indent: number): boolean {
    return this.#latest?.braced === true || this.#parents.has(indent);
  }

  /** Tallies the points in braces at this indent or deeper, innermost first. */
  closeBraces(indent: number): void {
    this.#releaseLatest();
    for (const [each, parent] of [...this.#parents].reverse()) {
      if (each < indent) continue;

      this.#parents.delete(each);
      this.#settle(parent);
    }
  }

  /** Tallies what is left. It was cut off if it began, but stopped without a plan, short of it, or inside braces. */
  end(): { isCutOff: boolean } {
    this.#releaseLatest();
    const hasBegun = this.#isTap || this.#points > 0;
    const isComplete = this.#points >= (this.#plan ?? Infinity) && this.#parents.size === 0;

    this.closeBraces(0);
    if (this.#isTap && this.#waiting.size > 0) this.#tallyWaiting();
    return { isCutOff: hasBegun && !isComplete };
  }

  #startsNextRun({ indent, number }: Point): boolean {
    const isPlanMet = this.#points >= (this.#plan ?? Infinity) && this.#parents.size === 0;
    const countsOn = indent === 0 && number === this.#points + 1;
    const countsAnew = indent === 0 && number === 1 && this.#points > 0;
    return (isPlanMet && !countsOn) || (countsAnew && !this.#isTap);
  }

  #releaseLatest(): void {
    const point = this.#latest;
    this.#latest = undefined;
    if (point?.braced) this.#parents.set(point.indent, point);
    else if (point) this.#settle(point);
  }

  #settle(point: Point): void {
    tallyPoint(point, this.#tallyAt(point.indent), this.#takeDeeperThan(point.indent));
  }

  #tallyAt(indent: number): Tally {
    if (indent === 0 && this.#isTap) return this.#tally;

    const batch = this.#waiting.get(indent) ?? createBatch();
    this.#waiting.set(indent, batch);
    return batch;
  }

  #tallyWaiting(): void {
    pour(this.#takeDeeperThan(-1), this.#tally);
  }

  #takeDeeperThan(indent: number): Batch {
    let taken: Batch | undefined;
    for (const [each, batch] of this.#waiting) {
      if (each <= indent) continue;

      taken ??= createBatch();
      pour(batch, taken);
      this.#waiting.delete(each);
    }
    return taken ?? NO_CASES;
  }
}
