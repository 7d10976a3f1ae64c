import type { TaskWatcher } from "../../runner/frontend.ts";
import { describeSpending, waitsUntil } from "../../tasks/card.ts";
import type { Spending, TaskEvent } from "../../tasks/events.ts";
import { attemptsOf, currentStage, type Task } from "../../tasks/task.ts";
import { describeEvent } from "../../tasks/trace.ts";
import { plain } from "../../text/plain.ts";
import { formatTime } from "../../text/time.ts";
import { invocation } from "./invocation.ts";

const REDRAW_MS = 1000;
/** Where nothing can be redrawn, a line comes this often. */
const REPEAT_MS = 30_000;
const CLEAR_LINE = "\r\u001b[K";

/** Lines on stderr, and below them one that says what is under way. `status` gives "" when nothing is. */
export class StatusLine {
  readonly #stream = invocation().stderr;
  readonly #status: () => string;
  readonly #timer: NodeJS.Timeout;

  constructor(status: () => string) {
    this.#status = status;
    this.#timer = setInterval(() => this.show(), this.#stream.isTTY ? REDRAW_MS : REPEAT_MS).unref();
  }

  tell(lines: readonly string[]): void {
    this.#write(lines.map((line) => `${plain(line, 1000)}\n`).join(""));
  }

  show(): void {
    const line = this.#status();
    if (line) this.#write(this.#stream.isTTY ? plain(line, (this.#stream.columns || 80) - 1) : `${plain(line, 300)}\n`);
  }

  finish(): void {
    clearInterval(this.#timer);
    this.#write("");
  }

  #write(text: string): void {
    this.#stream.write((this.#stream.isTTY ? CLEAR_LINE : "") + text);
  }
}

/** Tells of each event, and keeps a line with the stage, the attempt, the time and the cost. */
export class Progress implements TaskWatcher {
  readonly #task: Task;
  readonly #line = new StatusLine(() => this.#status());
  #doing = "";
  #since = Date.now();
  #spending: Omit<Spending, "time"> = {};

  constructor(task: Task) {
    this.#task = task;
  }

  onEvent(event: TaskEvent): void {
    const { type } = event.payload;
    if (/^(returned|interrupted|checked)$/.test(type)) this.#doing = "";
    if (/^(attempted|examined|committed)$/.test(type)) return;

    this.#line.tell(describeEvent(event).slice(0, type === "passed" ? 1 : undefined));
  }

  onProgress(doing: string, spending: Omit<Spending, "time"> = {}): void {
    this.#spending = spending;
    if (doing === this.#doing) return;

    this.#doing = doing;
    this.#since = Date.now();
    this.#line.show();
  }

  finish(): void {
    this.#line.finish();
  }

  #status(): string {
    if (this.#doing === "") return "";

    const until = waitsUntil(this.#task);
    if (until !== undefined) return `waiting until ${formatTime(until)}`;

    const { total } = this.#task;
    const { cost = 0, tokens = 0 } = this.#spending;
    const spent = {
      time: total.time + Date.now() - this.#since,
      cost: total.cost + cost,
      tokens: total.tokens + tokens,
    };
    const stage = currentStage(this.#task);
    const attempt = stage?.skill ? attemptsOf(this.#task, stage) : undefined;
    const place = `${stage?.name ?? "delivery"}${attempt ? `, attempt ${attempt.number} of ${attempt.of}` : ""}`;
    return `${place}: ${this.#doing} (${describeSpending(spent)} so far)`;
  }
}
