import { posix } from "node:path";
import { chain, type Difference, listingDifferences, reversed, type Tree } from "../../basis/tree.ts";
import { decode } from "../../text/decode.ts";
import { redact } from "../../text/secrets.ts";
import { asking, type Repo } from "../../tree/repo.ts";
import type { Scan } from "../../tree/scan.ts";
import { blobsOf, KINDS, listingOf } from "../../workspace/objects.ts";
import { filesOnDisk, MAX_TEXT_BYTES } from "../files.ts";
import type { ProjectFiles } from "../project/files.ts";
import type { Start } from "../stop/start.ts";

/** The project as it was at the start of the work, beside what it is now. The texts of both are redacted. */
export interface Past {
  readonly tree: Tree;
  /** From then to now. */
  readonly changes: readonly Difference[];
  readonly before: ProjectFiles;
  readonly after: ProjectFiles;
  /** Reads many earlier texts at once, which is quicker. */
  fetch(paths: readonly string[]): void;
}

const SAVED_FOLDER = "saved";
const MAX_SAVED = 200;
const KEPT_SAVED = 1000;

/** How the files differ from a commit's. A submodule's files, and those left out of a sparse checkout, do not. */
export function changesSince(repo: Repo, commit: string | undefined, present: Scan): Difference[] {
  const listing = commit === undefined ? new Map() : listingOf(commit, asking(repo));
  if (!listing) throw new Error(`git no longer has the commit ${commit}, at which the work began`);

  const all = listingDifferences(listing, present.listing());
  const submodules = all.filter(([, hash]) => hash.startsWith(KINDS.submodule)).map(([path]) => `${path}/`);
  return all.filter(
    ([path, , now]) =>
      !submodules.some((folder) => `${path}/`.startsWith(folder)) &&
      !(now === "" && present.trackingOf(path) === "sparse"),
  );
}

/** Keeps the text of uncommitted files, which git will not have when they are wanted. */
export function saveTexts({ evidenceStore, worktree }: Repo, dirty: readonly Difference[]): void {
  const files = filesOnDisk(worktree.root);
  for (const [path, , hash] of dirty.slice(0, MAX_SAVED)) {
    const text = files.read(path);
    if (text !== undefined) evidenceStore.write(`${SAVED_FOLDER}/${hash}`, redact(text));
  }
  if (dirty.length > 0) evidenceStore.remove(...evidenceStore.latest(SAVED_FOLDER).slice(KEPT_SAVED));
}

export function pastOf(repo: Repo, start: Start, present: Scan): Past {
  const sinceCommit = changesSince(repo, start.commit, present);
  const committed = new Map(sinceCommit.map(([path, hash]) => [path, hash]));
  const inCommit = (path: string) => committed.get(path) ?? present.listing().get(path) ?? "";
  const dirty = (start.dirty ?? []).filter(([path, hash]) => hash === inCommit(path));
  const changes = chain(dirty.map(reversed), sinceCommit);
  const hashes = new Map(changes.map(([path, hash]) => [path, hash]));

  const disk = filesOnDisk(repo.worktree.root);
  const after: ProjectFiles = { list: disk.list, read: (path) => redacted(disk.read(path)) };
  const texts = new Map<string, string | undefined>();

  function fetch(paths: readonly string[]): void {
    const wanted = paths.filter((path) => hashes.get(path) && !texts.has(path));
    const ids = wanted.map((path) => hashes.get(path) ?? "");
    const blobs = blobsOf(ids, asking(repo));
    wanted.forEach((path, index) => {
      const id = ids[index] ?? "";
      const bytes = id.startsWith(KINDS.link)
        ? undefined
        : (blobs[index] ?? repo.evidenceStore.read(`${SAVED_FOLDER}/${id}`));
      // What can no longer be read is taken to be as it is now.
      texts.set(path, bytes ? (bytes.length > MAX_TEXT_BYTES ? "" : redact(decode(bytes))) : after.read(path));
    });
  }

  const before: ProjectFiles = {
    read(path) {
      if (!hashes.has(path)) return after.read(path);
      fetch([path]);
      return texts.get(path);
    },
    list(folder) {
      const prefix = folder === "" ? "" : `${folder}/`;
      const old = changes.filter(([path, hash]) => hash !== "" && path.startsWith(prefix));
      const names = [...disk.list(folder), ...old.map(([path]) => path.slice(prefix.length).replace(/\/.*/s, ""))];
      return [...new Set(names)].filter((name) => hashes.get(posix.join(folder, name)) !== "");
    },
  };

  const tree = { base: present.tree.base, delta: chain(present.tree.delta, changes.map(reversed)) };
  return { tree, changes, before, after, fetch };
}

function redacted(text: string | undefined): string | undefined {
  return text && redact(text);
}
