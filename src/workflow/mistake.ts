import type { Path } from "../config/yaml.ts";

/** Something wrong with a workflow's stages. */
export class Mistake extends Error {
  /** From below `stages`. */
  readonly path: Path;

  constructor(path: Path, message: string) {
    super(message);
    this.path = path;
  }
}
