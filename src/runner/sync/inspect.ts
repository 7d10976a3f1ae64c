/** Looks for secrets in a log and in the files and commits that go with it. All that is pushed or exported passes here. */

import { shellQuote } from "../../shell/quote.ts";
import { copiedSecrets, recallSecrets } from "../../tasks/secrets/copied.ts";
import { secretsAround } from "../../tasks/secrets/events.ts";
import type { Secret } from "../../tasks/secrets/rules.ts";
import { secretsIn, textsIn } from "../../tasks/secrets/scan.ts";
import type { SignedLog } from "../../tasks/signed.ts";
import { decodeExactly } from "../../text/decode.ts";
import { listOf, plain } from "../../text/plain.ts";
import type { SecretValue } from "../../text/secret-values.ts";
import { statOf } from "../../workspace/files.ts";
import { askGit, git } from "../../workspace/git.ts";
import { lfsContentOf } from "../../workspace/git-blobs.ts";
import { MB, readRange } from "../../workspace/read.ts";
import type { Worktree } from "../../workspace/repository.ts";
import { type Objection, unallowed, Withheld } from "./allowed.ts";
import type { Clone } from "./exchange.ts";
import { contentsOf, type NewObjects } from "./new-objects.ts";
import type { LogStore } from "./receive.ts";

interface Leak extends Objection, Secret {
  readonly place: string;
}

/** Throws `Withheld` if a log has a secret. */
export function inspectLog({ database, store }: Omit<LogStore, "home">, log: SignedLog): void {
  refuse(store, leaksInLog(log, 0, secretsAround(database, log.id)), () => `task export ${log.id} --allow`);
}

/** The same for all that a push adds to the remote's first `sent` events. Returns the ids of its files in Git LFS. */
export function inspectPush(clone: Clone, log: SignedLog, sent: number, added: NewObjects): string[] {
  const { worktree } = clone.repo;
  const known = secretsAround(clone.database, log.id);
  const leaks = [...leaksInLog(log, sent, known), ...leaksInMessages(worktree.root, added.commits, known)];

  const copies = copiedSecrets(clone.store, log.id);
  const inLfs: string[] = [];
  for (const [{ id, path }, bytes] of contentsOf(worktree, added.files)) {
    const content = bytes && (fromLfs(worktree, bytes) ?? inMemory(bytes));
    if (content?.lfsId) inLfs.push(content.lfsId);

    const values = [...known, ...(bytes ? recallSecrets(copies, path, bytes) : [])];
    const found = content
      ? secretsInContent(content, values, path)
      : [{ value: id, what: "too many bytes to be scanned" }];
    leaks.push(...found.map((secret) => ({ ...secret, name: path, place: path })));
  }

  const values = [...new Set(leaks.map(({ value }) => value))];
  const unpublished = new Set(values.filter((value) => !isIn(worktree.root, added.known, value)));
  const fresh = leaks.filter(({ value }) => unpublished.has(value));
  refuse(clone.store, fresh, (names) => `sync ${names.map((name) => `--allow ${shellQuote(name)}`).join(" ")}`);
  return inLfs;
}

/** An event was redacted as it was logged, but not by every release, and not of what has become known since. */
function leaksInLog({ id, events }: SignedLog, sent: number, known: readonly SecretValue[]): Leak[] {
  return events.slice(sent).flatMap(({ number, payload }) =>
    secretsIn(textsIn(payload), known).map((secret) => ({
      ...secret,
      name: id,
      place: `event ${number} of its log`,
    })),
  );
}

function leaksInMessages(root: string, commits: readonly string[], known: readonly SecretValue[]): Leak[] {
  if (commits.length === 0) return [];

  const args = ["log", "-z", "--no-walk", "--abbrev=12", "--format=%h %B", "--stdin"];
  return git(root, args, { input: `${commits.join("\n")}\n` })
    .split("\0")
    .flatMap((entry) => {
      const name = entry.slice(0, entry.indexOf(" "));
      const found = secretsIn(entry.slice(name.length), known);
      return found.map((secret) => ({ ...secret, name, place: `the message of commit ${name}` }));
    });
}

interface FileContent {
  readonly size: number;
  read(start: number, length: number): Buffer;
  readonly lfsId?: string;
}

function inMemory(bytes: Buffer): FileContent {
  return { size: bytes.length, read: (start, length) => bytes.subarray(start, start + length) };
}

/** What a pointer stands for. If this clone lacks that, only the pointer can leave. */
function fromLfs(worktree: Worktree, pointer: Buffer): FileContent | undefined {
  const stored = lfsContentOf(worktree, pointer);
  if (!stored || !statOf(stored.path)) return undefined;
  return { size: stored.size, lfsId: stored.id, read: (start, length) => readRange(stored.path, start, length) };
}

const CHUNK_BYTES = 4 * MB;
/** More than any secret is long. */
const OVERLAP_BYTES = 16_384;
const MAX_BINARY_BYTES = 16 * MB;

/** Of a binary file, such as a model or a film, only the start is read. */
function secretsInContent({ size, read }: FileContent, known: readonly SecretValue[], path: string): Secret[] {
  const end = read(0, 8000).includes(0) ? Math.min(size, MAX_BINARY_BYTES) : size;
  const found: Secret[] = [];
  for (let start = 0; start < end; start += CHUNK_BYTES)
    found.push(...secretsIn(decodeExactly(read(start, CHUNK_BYTES + OVERLAP_BYTES)), known, path));
  return found;
}

/** Whether a file of these commits has the text already, as the fixture of a test may. */
function isIn(root: string, commits: readonly string[], text: string): boolean {
  const lines = text.split(/\r?\n/).filter((line) => line.trim() !== "");
  const args = ["grep", "--quiet", "--fixed-strings", "--all-match", "-f", "-", ...commits, "--"];
  return commits.length > 0 && askGit(root, args, { input: `${lines.join("\n")}\n` }) !== undefined;
}

/** `command` gives the one that allows these names. */
function refuse(store: string, leaks: readonly Leak[], command: (names: string[]) => string): void {
  const left = unallowed(store, leaks);
  const byName = [...new Map(left.toReversed().map((leak) => [leak.name, leak])).values()].reverse();
  if (byName.length === 0) return;

  const found = listOf(
    byName.map(({ place, what }) => `${plain(place, 200)} has ${plain(what)}`),
    10,
  );
  const names = byName.slice(0, 10).map(({ name }) => name);
  throw new Withheld(
    `It is held back, as ${found}. If that may leave this machine, run \`holdstrue ${command(names)}\`.`,
  );
}
