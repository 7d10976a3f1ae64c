import { relative, resolve } from "node:path";
import { ABSENT, type Version } from "../basis/version.ts";
import { definitionOf } from "../evidence/checks/receipt.ts";
import { judge } from "../evidence/checks/standing.ts";
import { describe } from "../evidence/text.ts";
import { listOf, plain, quote } from "../text/plain.ts";
import { scan } from "../tree/scan.ts";
import { testCommit } from "./commits.ts";
import type { Actor, Evidence } from "./fact.ts";
import { declaredVersion, resultOf } from "./present.ts";
import { definitionOfProbe, freshReading, probeNamed, readProbes } from "./probes.ts";
import type { FactStore } from "./store.ts";

/** What a fact's references come to, as things are now. */
export interface Cited {
  readonly evidence: readonly Evidence[];
  /** The content of the files that it names. */
  readonly versions: readonly Version[];
  readonly facts: readonly string[];
}

const PREFIXED = /^(check|probe|commit|fact|spec|file):(?!\d+(-\d+)?$)(.*)$/s;
const PLACE = /^(.+?)(?:(?::|#L)(\d+)(?:[-–]L?(\d+)|:\d+)?)?$/s;

/**
 * Reads references such as `src/a.ts:3-9`, `check:test` or `probe:deployed`. One can only name what the trusted config
 * or the worktree has. Throws if any does not, before anything has run.
 */
export async function cite(
  factStore: FactStore,
  references: readonly string[],
  cwd: string,
  actor: Actor,
): Promise<Cited> {
  const evidence: Evidence[] = [];
  const versions: Version[] = [];
  const facts: string[] = [];
  const probes: string[] = [];
  for (const reference of new Set(references.map((each) => each.trim()))) {
    const [, kind, , name = reference] = PREFIXED.exec(reference) ?? [];
    if (reference === "person") evidence.push(citePerson(actor));
    else if (kind === "fact") facts.push(name);
    else if (kind === "probe") probes.push(knownProbe(factStore, name));
    else if (kind === "check") evidence.push(citeCheck(factStore, name));
    else if (kind === "commit") evidence.push(citeCommit(factStore, name));
    else if (kind === "spec") evidence.push(citeSpec(factStore, resolve(cwd, name)));
    else {
      const { version, ...lines } = citeLines(factStore, name, cwd);
      evidence.push({ ...lines, kind: "lines", version: version.hash });
      versions.push(version);
    }
  }

  await readProbes(factStore, probes, true);
  const all = [...evidence, ...probes.map((name) => citeProbe(factStore, name))];
  return { evidence: [...new Map(all.map((each) => [JSON.stringify(each), each])).values()], versions, facts };
}

/** A path from the worktree's root. Throws if it leads anywhere else, as through a link. */
export function pathInside({ repo, workspace }: FactStore, absolute: string): string {
  const { root } = repo.worktree;
  const file = workspace.locate(absolute);
  if (file === undefined || workspace.rootOf(file) !== root)
    throw new Error(`${plain(absolute, 200)} is outside the repository's files, so it cannot be evidence.`);
  // A link keeps its own name, so that leading it elsewhere is a change.
  return relative(root, absolute.startsWith(`${root}/`) ? absolute : file);
}

function readFile(factStore: FactStore, absolute: string) {
  const path = pathInside(factStore, absolute);
  const fileState = factStore.workspace.read(`${factStore.repo.worktree.root}/${path}`);
  if (!fileState || fileState.version.hash === ABSENT.hash)
    throw new Error(
      `${quote(path)} is no file that can be read. Evidence is PATH:A-B, check:NAME, probe:NAME, spec:PATH, commit:REV or fact:ID.`,
    );
  return { path, ...fileState };
}

function citeLines(factStore: FactStore, place: string, cwd: string) {
  const [, name = "", first, last = first] = PLACE.exec(place) ?? [];
  const { path, version } = readFile(factStore, resolve(cwd, name));
  if (first === undefined) return { path, version };

  const range = { from: Number(first), to: Number(last) };
  if (range.from < 1 || range.to < range.from || range.to > version.lines.length)
    throw new Error(`${plain(place)} is not in the file, which has lines 1-${version.lines.length}.`);
  if (version.lines.slice(range.from - 1, range.to).every((line) => line.trim() === ""))
    throw new Error(`${plain(place)} is blank, so it shows nothing.`);
  return { path, range, version };
}

function citeSpec(factStore: FactStore, absolute: string): Evidence {
  const { path, text = "", version } = readFile(factStore, absolute);
  const declared = version.sealed ? undefined : declaredVersion(text);
  if (declared === undefined)
    throw new Error(`${plain(path)} declares no version, as "version: 1.2" would. Cite its lines instead.`);
  return { kind: "spec", path, declared };
}

function citeCheck({ repo }: FactStore, name: string): Evidence {
  const check = repo.config.checks.find((each) => each.name === name);
  if (!check) throw new Error(`There is no check ${quote(name)}. ${choices("check", repo.config.checks)}`);

  const standing = judge(repo, scan(repo)).standingOf(check);
  const { status, receipt } = standing;
  if (!receipt || (status !== "passed" && status !== "failed"))
    throw new Error(
      `Check ${name} has no receipt for these files (${describe(standing)}). Run \`holdstrue check ${name}\` first.`,
    );
  return {
    kind: "check",
    name,
    definition: definitionOf(check),
    result: resultOf(receipt),
    summary: describe(standing),
  };
}

function knownProbe(factStore: FactStore, name: string): string {
  if (probeNamed(factStore, name)) return name;
  throw new Error(
    `The trusted config has no probe ${quote(name)}, and evidence cannot supply a command. ${choices("probe", factStore.repo.config.probes)}`,
  );
}

function citeProbe(factStore: FactStore, name: string): Evidence {
  const probe = probeNamed(factStore, name);
  const reading = probe && freshReading(factStore, probe);
  if (!probe || !reading)
    throw new Error(`Probe ${name} cannot be run from here. Record the fact with \`holdstrue fact add\` in a shell.`);
  if ("failure" in reading) throw new Error(`Probe ${name} failed, so it shows nothing: ${reading.failure}`);
  return { kind: "probe", name, definition: definitionOfProbe(probe), digest: reading.digest, output: reading.output };
}

function citeCommit(factStore: FactStore, revision: string): Evidence {
  const commit = factStore.workspace.git(factStore.repo.worktree.root).commitOf(revision);
  if (commit === undefined) throw new Error(`${quote(revision)} is no commit in the history of HEAD.`);

  const tested = testCommit(factStore, commit);
  if (tested.status !== "current") throw new Error(`${quote(revision)} shows nothing: ${plain(tested.reason, 240)}.`);
  return { kind: "commit", commit };
}

function citePerson(actor: Actor): Evidence {
  if (actor.kind !== "person")
    throw new Error(
      "Only a person can give a person's word. Record the fact, and ask them to run `holdstrue fact validate`.",
    );
  return { kind: "person", name: actor.name };
}

function choices(kind: string, all: readonly { name: string }[]): string {
  return all.length > 0
    ? `The ${kind}s are ${listOf(
        all.map(({ name }) => name),
        12,
      )}.`
    : `It has no ${kind}s.`;
}
