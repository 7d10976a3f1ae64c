import { suggestion } from "../config/suggestion.ts";
import type { Path } from "../config/yaml.ts";

/** Something wrong in a workflow or a forest file. */
export class Mistake extends Error {
  /** In a workflow, from below `stages`. */
  readonly path: Path;

  constructor(path: Path, message: string) {
    super(message);
    this.path = path;
  }
}

export function assertKnown(path: Path, name: string | undefined, known: readonly string[], what: string): void {
  if (name !== undefined && !known.includes(name))
    throw new Mistake(path, `there is no ${what} ${JSON.stringify(name)}. ${suggestion(name, known, `${what}s`)}`);
}
