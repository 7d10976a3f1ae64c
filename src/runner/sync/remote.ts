/** A git remote, as a place for logs. Nothing is ever pushed by force, so git itself keeps each ref linear. */
import { resolve } from "node:path";
import { pathToFileURL } from "node:url";
import { oneWayDigest } from "../../basis/digest.ts";
import { orUndefined } from "../../text/errors.ts";
import { listOf, plain, quote } from "../../text/plain.ts";
import { redact } from "../../text/secrets.ts";
import { askGit, git, gitLater } from "../../workspace/git.ts";
import { inBatches } from "../../workspace/git-process.ts";
import { OutOfTime } from "../../workspace/process.ts";
import { presentAmong } from "../git.ts";

export const TASKS = "refs/holdstrue/tasks/";
export const FACTS = "refs/holdstrue/facts";

export interface Fetched {
  readonly commit: string;
  readonly subject: string;
}

export type Refs = ReadonlyMap<string, Fetched>;

/** A commit, and the ref on the remote that is to have it. */
type Update = readonly [commit: string, ref: string];

/** Stands among the ids of logs for the project's facts. */
export const FACTS_ID = "facts";

/** With a star, a ref that the remote lacks is no error. */
function patternsFor(id: string): string[] {
  return id === FACTS_ID ? [`${FACTS}*`] : [`${TASKS}${id}*`, `refs/heads/holdstrue*${id}`];
}

/** By the ids of their logs, the commits among these refs that hold one. */
export function logCommitsIn(refs: Refs): Map<string, Fetched> {
  const logs = [...refs].filter(([ref]) => ref.startsWith(TASKS));
  return new Map(logs.map(([ref, fetched]) => [ref.slice(TASKS.length), fetched]));
}

/** The remote took none of a push. That may be only because someone else was quicker. */
export class PushRefused extends Error {
  /** In git's words. */
  readonly reason: string;

  constructor(remote: string, reason: string) {
    super(describeFailure(`push to ${remote}`, reason));
    this.reason = redact(reason);
  }
}

function describeFailure(action: string, reason: string): string {
  return redact(`Could not ${action}: ${reason}. Nothing is lost, and the next sync goes on from here.`);
}

const TIMEOUT_MS = 10 * 60_000;

const MIRRORS = "refs/holdstrue/remotes/";

/** By their names on a remote, the refs as this clone last fetched or pushed them. By default those of every remote. */
export function mirrored(root: string, mirror = MIRRORS): (readonly [ref: string, fetched: Fetched])[] {
  const lines = git(root, ["for-each-ref", "--format=%(refname:lstrip=4) %(objectname) %(subject)", mirror]);
  return [...lines.matchAll(/^(\S+) (\S+) (.*)$/gm)].map(([, ref = "", commit = "", subject = ""]) => [
    `refs/${ref}`,
    { commit, subject },
  ]);
}

export class Remote {
  readonly root: string;
  /** A remote's name, or a URL. */
  readonly name: string;
  /** Where what was fetched is kept. */
  readonly mirror: string;
  /** The commits that the remote listed, since it was last fetched from. */
  #listed: string[] | undefined;

  /** By default it is origin, or the only one. Processes that fetch at the same time each need a `lane` of their own. */
  constructor(root: string, written?: string, lane = "") {
    const names = git(root, ["remote"]).split("\n").filter(Boolean);
    const name = written ?? (names.length === 1 ? names[0] : names.find((each) => each === "origin"));
    const known = names.length > 0 ? `Name one of ${listOf(names, 10)}` : "Add one with `git remote add origin URL`";
    if (name === undefined) throw new Error(`It is not clear which remote is meant. ${known}, or give a URL.`);
    if (name.startsWith("-") || !(names.includes(name) || /[/:]|\.git$/.test(name)))
      throw new Error(`There is no remote ${quote(name)}. ${known}, or give a URL.`);

    this.root = root;
    this.name = name;
    const digest = oneWayDigest(name + lane);
    this.mirror = `${MIRRORS}${digest.slice(0, 10).replaceAll("-", "_")}/`;
  }

  /** By their names on the remote, the refs of these logs and their branches. By default those of all logs. */
  async fetch(ids?: readonly string[]): Promise<Map<string, Fetched>> {
    this.#listed = undefined;
    const patterns = ids?.flatMap(patternsFor) ?? [`${TASKS}*`, "refs/heads/holdstrue*"];
    const flags = [
      "--quiet",
      "--prune",
      "--no-prune-tags",
      "--no-tags",
      "--no-write-fetch-head",
      "--no-recurse-submodules",
    ];
    const specs = patterns.map((pattern) => `+${pattern}:${this.mirror}${pattern.slice("refs/".length)}`);
    const { failure } = await this.#run(
      ["fetch", ...flags, "--refmap=", "--no-auto-maintenance", "--stdin", this.name],
      specs.join("\n"),
    );
    if (failure) throw new Error(describeFailure(`fetch from ${this.name}`, failure));

    const found = mirrored(this.root, this.mirror);
    return new Map(found.filter(([ref]) => ids?.some((id) => ref.endsWith(id)) ?? true));
  }

  url(): string {
    return askGit(this.root, ["remote", "get-url", "--push", this.name]) ?? this.name;
  }

  /** The commits that this clone knows the remote to have, from its last fetches and pushes. */
  trackedCommits(): string[] {
    const url = this.url();
    const urls = git(this.root, ["remote", "--verbose"]).matchAll(/^(\S+)\t(.*) \(fetch\)/gm);
    // A branch that was fetched from one place says nothing of another that is pushed to.
    const tracking = [...urls].filter((match) => match[2] === url).map(([, name]) => `refs/remotes/${name}/`);
    return git(this.root, ["for-each-ref", "--format=%(objectname)", this.mirror, ...tracking])
      .split("\n")
      .filter(Boolean);
  }

  /** Asks the remote for its branches and tags, and gives those of their commits that this clone has. */
  async listedCommits(): Promise<string[]> {
    if (this.#listed) return this.#listed;

    const { stdout, failure } = await this.#run(["ls-remote", "--heads", "--tags", this.url()]);
    if (failure !== undefined) throw new Error(describeFailure(`list the branches of ${this.name}`, failure));

    const ids = stdout.match(/^\w+/gm) ?? [];
    this.#listed = ids.filter(presentAmong(this.root, ids));
    return this.#listed;
  }

  /** Sends the content that has these ids in Git LFS. */
  async pushLfs(ids: readonly string[]): Promise<void> {
    if (ids.length === 0) return;

    // Git LFS takes a folder only as a URL.
    const isFolder = !this.name.includes(":") && !git(this.root, ["remote"]).split("\n").includes(this.name);
    const target = isFolder ? pathToFileURL(resolve(this.root, this.name)).href : this.name;
    for (const batch of inBatches(ids)) {
      const { failure } = await this.#run(["lfs", "push", "--object-id", target, ...batch]);
      if (failure !== undefined) throw new Error(describeFailure(`send Git LFS content to ${this.name}`, failure));
    }
  }

  /** All or none. Throws `PushRefused` if none. */
  async push(updates: readonly Update[]): Promise<void> {
    const flags = ["--quiet", "--atomic", "--no-verify", "--no-follow-tags", "--no-signed", "--recurse-submodules=no"];
    const specs = updates.map(([commit, ref]) => `${commit}:${ref}`);
    const { failure } = await this.#run(["push", ...flags, this.name, ...specs]);
    if (failure !== undefined) throw new PushRefused(this.name, failure);

    // A restore reads the mirror, which would lack this until the next fetch.
    const input = updates.map(([commit, ref]) => `update ${this.mirror}${ref.slice("refs/".length)} ${commit}\n`);
    orUndefined(() => git(this.root, ["update-ref", "--stdin"], { input: input.join("") }));
  }

  /** `failure` is git's reason. */
  async #run(args: readonly string[], input = ""): Promise<{ stdout: string; failure?: string }> {
    try {
      const { status, stdout, stderr } = await gitLater(this.root, args, { input, deadline: Date.now() + TIMEOUT_MS });
      return { stdout: stdout.toString(), failure: status === 0 ? undefined : reasonIn(stderr) };
    } catch (error) {
      if (error instanceof OutOfTime) return { stdout: "", failure: "it did not answer in time" };
      throw error;
    }
  }
}

function reasonIn(stderr: string): string {
  const lines = stderr.split("\n").map((line) => line.trim());
  const telling = lines.filter(
    (line) => /^(remote: \S|ssh:|fatal:|! )/.test(line) && !line.includes("atomic push fail"),
  );
  const reasons = (telling.length > 0 ? telling : lines.filter(Boolean)).slice(0, 2);
  return plain(reasons.map((line) => line.replace(/^(fatal|error): |\.$/g, "")).join("; "), 400);
}
