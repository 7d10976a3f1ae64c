import type { Receipt } from "../../evidence/checks/receipt.ts";
import type { EvidenceStore } from "../../store/evidence-store.ts";
import { plain } from "../../text/plain.ts";
import { redact } from "../../text/secrets.ts";
import type { OutputStream } from "../terminal/invocation.ts";

const LINE_FEED = 0x0a;

/** Passes on checks' output, with a line of ours before each. If its reader goes away, the checks go on. */
export class CheckOutput {
  #endsLine = true;
  #spoke = false;

  constructor(private readonly to: OutputStream) {}

  say(line: string): void {
    this.finish();
    this.pass(Buffer.from(`[holdstrue] ${plain(redact(line), 300)}\n`));
  }

  /** Gives a promise when the reader is behind. */
  pass(chunk: Buffer): Promise<void> | undefined {
    if (!this.to.writable || chunk.length === 0) return undefined;

    this.#spoke = true;
    this.#endsLine = chunk.at(-1) === LINE_FEED;
    let keepsUp = true;
    const written = new Promise<void>((resolve) => {
      keepsUp = this.to.write(chunk, () => resolve());
    });
    return keepsUp ? undefined : written;
  }

  /** Shows what another process's run printed. */
  async replay(evidenceStore: EvidenceStore, { id }: Receipt): Promise<void> {
    await this.pass(evidenceStore.read(`${id}.log`) ?? Buffer.alloc(0));
  }

  /** Leaves an empty line after all that has been passed. */
  finish(): void {
    if (this.#spoke) this.pass(Buffer.from(this.#endsLine ? "\n" : "\n\n"));
    this.#spoke = false;
  }
}
