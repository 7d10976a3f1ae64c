import type { Watcher } from "../../runner/context.ts";
import type { ForestWatcher } from "../../runner/frontend.ts";
import type { Member } from "../../tasks/forest/members.ts";
import { deniedLines, describeEvent } from "../../tasks/trace.ts";
import { listOf, plain } from "../../text/plain.ts";
import { StatusLine } from "./progress.ts";

/** Tells of what matters in each task, after its name, and keeps a line with what is running. */
export class ForestProgress implements ForestWatcher {
  readonly #line = new StatusLine(() => this.#status());
  readonly #doing = new Map<string, string>();
  #members: readonly Member[] = [];

  watcherFor(name: string): Watcher {
    return {
      onProgress: (doing) => void this.#doing.set(name, doing),
      onEvent: (event) => {
        const { payload } = event;
        const tell = (lines: string[]) => this.#line.tell(lines.map((line) => `[${name}] ${line}`));
        if (deniedLines(payload).length > 0) tell(deniedLines(payload));
        if (/^(started|returned|examined|checked|committed)$/.test(payload.type)) return;
        if (payload.type === "merged" && payload.displaced.length === 0) return;

        const lines = describeEvent(event).filter(
          (line, index) => index === 0 || /^merg/.test(payload.type) || /^ {2}(cause|next):/.test(line),
        );
        tell(lines);
      },
    };
  }

  onChange(members: readonly Member[]): void {
    this.#members = members;
  }

  finish(): void {
    this.#line.finish();
  }

  #status(): string {
    const named = (status: string) =>
      this.#members.filter((member) => member.status === status).map(({ useCase }) => useCase.name);
    const running = named("running").map((name) => plain(`${name}: ${this.#doing.get(name) ?? "starting"}`));
    const stuck = ["waiting", "failed"]
      .filter((status) => named(status).length > 0)
      .map((status) => `${named(status).length} ${status}`);
    return [`${named("done").length} of ${this.#members.length} joined`, ...stuck, listOf(running, 8)]
      .filter(Boolean)
      .join("; ");
  }
}
