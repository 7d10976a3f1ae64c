import { createHash } from "node:crypto";
import { digest, oneWayDigest } from "../basis/digest.ts";
import type { Probe } from "../config/config.ts";
import { execute } from "../evidence/checks/run.ts";
import { lastLine, plain } from "../text/plain.ts";
import { clockOrigin, setBackSince } from "../workspace/clock.ts";
import type { FactStore } from "./store.ts";

/** What a probe gave the last time that it ran in this worktree. */
export type Reading = {
  readonly version: 1;
  readonly definition: string;
  readonly at: number;
  readonly clockOrigin?: number;
} & ({ readonly digest: string; readonly output: string } | { readonly failure: string });

const MAX_OUTPUT = 500;

const fileOf = (name: string) => `probes/${digest(name)}.json`;

export function probeNamed({ repo }: FactStore, name: string): Probe | undefined {
  return repo.config.probes.find((probe) => probe.name === name);
}

export function definitionOfProbe({ run, cwd }: Probe): string {
  return oneWayDigest(JSON.stringify([run, cwd]));
}

/** Undefined if the probe has not been read within its ttl. A failure counts only for the request that met it. */
export function freshReading({ repo, now }: FactStore, probe: Probe): Reading | undefined {
  const reading = repo.evidenceStore.readRecord<Reading>(fileOf(probe.name), 1);
  const ttl = reading && "failure" in reading ? 0 : probe.ttl;
  const isFresh =
    reading?.definition === definitionOfProbe(probe) &&
    reading.at >= now - ttl &&
    setBackSince(reading.at, reading.clockOrigin) <= 0;
  return isFresh ? reading : undefined;
}

/** Runs those of these trusted probes that have no fresh reading, if `mayRun` allows it. `anew` takes no earlier reading. */
export async function readProbes(factStore: FactStore, names: Iterable<string>, anew = false): Promise<void> {
  for (const name of factStore.mayRun ? new Set(names) : []) {
    const probe = probeNamed(factStore, name);
    if (probe && !freshReading(factStore, anew ? { ...probe, ttl: 0 } : probe))
      factStore.repo.evidenceStore.writeRecord(fileOf(name), await read(factStore, probe));
  }
}

async function read({ repo }: FactStore, probe: Probe): Promise<Reading> {
  // The log is cut and redacted, so it could hide a change.
  const hash = createHash("sha256");
  const onOutput = (chunk: Buffer) => void hash.update(chunk);
  const { exitCode, outcome, cause, log } = await execute(repo, repo.worktree.root, probe, {
    signal: new AbortController().signal,
    onOutput,
    onlyReads: true,
  });

  const about = {
    version: 1,
    definition: definitionOfProbe(probe),
    at: Date.now(),
    clockOrigin: clockOrigin(),
  } as const;
  if (exitCode === 0) return { ...about, digest: hash.digest("base64url"), output: plain(log.trim(), MAX_OUTPUT) };

  const last = plain(lastLine(log));
  return {
    ...about,
    failure: cause ?? (outcome === "timeout" ? "it timed out" : `it exited with ${exitCode}${last && `: ${last}`}`),
  };
}
