/** The start and the end of output of any length. */
export class Excerpt {
  /** Whether `text` lacks some of the output. */
  cut = false;
  endsLine = true;
  #head = "";
  #tail = "";
  #half: number;

  constructor(limit: number) {
    this.#half = Math.max(1, Math.floor(limit / 2));
  }

  add(text: string): void {
    const room = Math.max(0, this.#half - this.#head.length);
    this.#head += text.slice(0, room);
    const tail = this.#tail + text.slice(room);
    this.cut ||= tail.length > this.#half;
    this.#tail = tail.slice(Math.max(0, tail.length - this.#half));
    if (text !== "") this.endsLine = text.endsWith("\n");
  }

  /** None of it is known to have been shown. */
  lose(): void {
    this.#head = "";
    this.#tail = "";
    this.#half = 0;
    this.cut = true;
  }

  text(): string {
    if (this.#half === 0) return "";
    return this.cut ? `${this.#head}…\n…${this.#tail}` : this.#head + this.#tail;
  }
}
