import { unwatchFile, watchFile } from "node:fs";

const POLL_MS = 500;

/** Watches the background run's alert for each session that has stopped. It never keeps the host alive. */
export class AlertWatch {
  readonly #sessions = new Map<string, { readonly file: string; readonly onAlert: () => void }>();

  watch(session: string, file: string, onAlert: () => void): void {
    const earlier = this.#sessions.get(session);
    this.#sessions.set(session, { file, onAlert });
    watchFile(file, { persistent: false, interval: POLL_MS }, onAlert);
    if (earlier) unwatchFile(earlier.file, earlier.onAlert);
  }

  close(): void {
    for (const { file, onAlert } of this.#sessions.values()) unwatchFile(file, onAlert);
    this.#sessions.clear();
  }
}
