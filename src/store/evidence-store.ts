import { existsSync, mkdirSync, readdirSync, readFileSync, rmSync, statSync, utimesSync, writeFileSync } from "node:fs";
import { dirname, join } from "node:path";
import { digest } from "../basis/digest.ts";
import { decodeExactly } from "../text/decode.ts";
import { orUndefined } from "../text/errors.ts";
import { writeAtomically } from "../workspace/files.ts";

/** Where a process keeps its files when a sandbox has made the store read-only. Git ignores it. */
export const INBOX = ".holdstrue/inbox";

/** Of the coarsest file systems. */
const TICK_MS = 2000;

/**
 * One worktree's evidence, as whole files that appear all at once. It is not in SQLite, so that it can be read and
 * added to from inside a sandbox.
 */
export class EvidenceStore {
  /** The store, then the inbox. */
  readonly folders: readonly [string, string];
  readonly #inbox: string;

  constructor({ root, gitDir }: { root: string; gitDir: string }) {
    this.#inbox = join(root, INBOX);
    // Named for this very checkout, so that an inbox that was copied or committed counts nowhere else.
    const checkout = digest(`${root} ${statSync(gitDir).ino}`);
    this.folders = [join(gitDir, "holdstrue", "evidence"), join(this.#inbox, checkout)];
  }

  /** The latest copy of a file, if there is one. */
  find(name: string): { path: string; writtenAt: number } | undefined {
    const copies = this.folders.flatMap((folder) => {
      const path = join(folder, name);
      const writtenAt = orUndefined(() => statSync(path, { throwIfNoEntry: false })?.mtimeMs);
      return writtenAt === undefined ? [] : [{ path, writtenAt }];
    });
    return copies.sort((a, b) => b.writtenAt - a.writtenAt)[0];
  }

  read(name: string): Buffer | undefined {
    const found = this.find(name);
    return found && orUndefined(() => readFileSync(found.path));
  }

  /** Undefined if it is missing, damaged or of another format. */
  readRecord<Record extends { version: number }>(name: string, version: Record["version"]): Record | undefined {
    const bytes = this.read(name);
    const record: Record | undefined = bytes && orUndefined(() => JSON.parse(decodeExactly(bytes)));
    return record?.version === version ? record : undefined;
  }

  /** Returns whether either folder took it. */
  write(name: string, content: string | Buffer): boolean {
    return this.inFirst(name, (path) => {
      writeAtomically(path, content);
      this.#outdateOther(name, path);
    });
  }

  writeRecord(name: string, record: { version: number }): boolean {
    return this.write(name, JSON.stringify(record));
  }

  /** Tries `make` on the file's path in each folder, until it does not throw. */
  inFirst(name: string, make: (path: string) => void): boolean {
    return this.folders.some((folder) =>
      orUndefined(() => {
        if (folder.startsWith(this.#inbox)) this.#hideInbox();
        mkdirSync(dirname(join(folder, name)), { recursive: true, mode: 0o700 });
        make(join(folder, name));
        return true;
      }),
    );
  }

  /** The files in a folder, each with the folder's name before it, in order of name. */
  list(folder: string): string[] {
    const paths = this.folders.map((each) => join(each, folder)).filter((path) => existsSync(path));
    const names = new Set(paths.flatMap((path) => orUndefined(() => readdirSync(path)) ?? []));
    return [...names]
      .filter((name) => !name.endsWith(".tmp"))
      .map((name) => `${folder}/${name}`)
      .sort();
  }

  /** As `list`, but the latest written first. A file dated after its folder was written before the clock was set back. */
  latest(folder: string): string[] {
    const limit = (this.find(folder)?.writtenAt ?? 0) + TICK_MS;
    const dated = this.list(folder).map((name) => ({ name, at: this.find(name)?.writtenAt ?? 0 }));
    return dated.sort((a, b) => Number(a.at > limit) - Number(b.at > limit) || b.at - a.at).map(({ name }) => name);
  }

  remove(...names: string[]): void {
    for (const folder of this.folders)
      for (const name of names) orUndefined(() => rmSync(join(folder, name), { force: true }));
  }

  /** The copy that was just written must be the one that is found, even if the clock has been set back since the other. */
  #outdateOther(name: string, path: string): void {
    const found = this.find(name);
    const later = new Date((found?.writtenAt ?? 0) + 2);
    if (found && found.path !== path) utimesSync(path, later, later);
  }

  #hideInbox(): void {
    const rules = join(this.#inbox, ".gitignore");
    mkdirSync(this.#inbox, { recursive: true });
    if (!existsSync(rules)) writeFileSync(rules, "*\n");
  }
}
