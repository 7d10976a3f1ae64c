/** A project's own workflows and skills, which a person trusts together with its config. */

import { readdirSync } from "node:fs";
import { join } from "node:path";
import { oneWayDigest } from "../basis/digest.ts";
import { decode } from "../text/decode.ts";
import { orUndefined } from "../text/errors.ts";
import { KB, readFileUpTo } from "../workspace/read.ts";
import { readRecord, writeRecord } from "../workspace/record.ts";
import type { Source } from "./cache.ts";

/** By name. */
export interface Library {
  readonly workflows: ReadonlyMap<string, Source>;
  readonly skills: ReadonlyMap<string, Source>;
}

/** A larger file is cut as it is read, and refused when it is used. */
export const MAX_BYTES = { workflows: 256 * KB, skills: 64 * KB };

/** Each file comes from the first of `folders` that has it, and is named for a person as if it were in `shownAs`. */
export function readLibrary(folders: readonly string[], shownAs: string): Library {
  function collect(
    kind: keyof Library,
    locate: (entry: string) => { name?: string; file: string },
  ): Map<string, Source> {
    const found = new Map<string, Source>();
    for (const folder of folders.toReversed())
      for (const entry of orUndefined(() => readdirSync(join(folder, kind))) ?? []) {
        const { name, file } = locate(entry);
        const bytes = name && orUndefined(() => readFileUpTo(join(folder, kind, file), file, MAX_BYTES[kind]));
        if (name && bytes) found.set(name, { name: join(shownAs, kind, file), bytes });
      }
    return found;
  }
  return {
    workflows: collect("workflows", (file) => ({ name: /^([^.].*)\.ya?ml$/i.exec(file)?.[1], file })),
    skills: collect("skills", (name) => ({ name, file: `${name}/SKILL.md` })),
  };
}

/** The digests of the files that were trusted, the latest first. Hooks never read them, so they are kept apart. */
interface Trusted {
  readonly version: 1;
  readonly files: readonly string[];
}

const MAX_FILES = 1000;

export const libraryTrustPath = (trustPath: string) => trustPath.replace(/\.json$/, "-library.json");

const keyOf = ({ name, bytes }: Source) => oneWayDigest(`${name}\n${decode(bytes)}`);

function trustedFiles(trustPath: string): readonly string[] {
  return readRecord<Trusted>(libraryTrustPath(trustPath), 1)?.files ?? [];
}

export function sourcesIn({ workflows, skills }: Library): Source[] {
  return [...workflows.values(), ...skills.values()];
}

export function trustLibrary(trustPath: string, library: Library): void {
  const files = [...new Set([...sourcesIn(library).map(keyOf), ...trustedFiles(trustPath)])].slice(0, MAX_FILES);
  const record: Trusted = { version: 1, files };
  if (files.length > 0) writeRecord(libraryTrustPath(trustPath), record);
}

export function isTrusted(trustPath: string, source: Source): boolean {
  return trustedFiles(trustPath).includes(keyOf(source));
}
