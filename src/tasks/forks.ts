/** The other side of a fork waits in the store as a task file, and a side that a person gave up stays there. */
import { existsSync, mkdirSync, readdirSync } from "node:fs";
import { dirname, join } from "node:path";
import { orUndefined } from "../text/errors.ts";
import { writeAtomically } from "../workspace/files.ts";
import { nounOf } from "./chain.ts";
import { taskFolder } from "./folder.ts";

export const forkPath = (store: string, id: string) => join(taskFolder(store, id), "fork.tw");

export const givenUpPath = (store: string, id: string, head: string) =>
  join(taskFolder(store, id), `given-up-${head.slice(0, 12)}.tw`);

export function givenUpPaths(store: string, id: string): string[] {
  const names = orUndefined(() => readdirSync(taskFolder(store, id))) ?? [];
  return names.filter((name) => /^given-up-\w+\.tw$/.test(name)).map((name) => join(taskFolder(store, id), name));
}

export function isForked(store: string, id: string): boolean {
  return existsSync(forkPath(store, id));
}

export function howToSettle(id: string): string {
  return `The ${nounOf(id)} ${id} has gone on in two ways. \`holdstrue task settle ${id}\` shows both, for you to choose.`;
}

export function keepSide(path: string, text: string): void {
  mkdirSync(dirname(path), { recursive: true, mode: 0o700 });
  writeAtomically(path, text, { flush: true });
}
