import { describeError } from "../../workspace/user-files.ts";

/** One line of `doctor`'s report. */
export interface Examination {
  readonly name: string;
  readonly ok: boolean;
  readonly detail: string;
}

/** `describe` says what is well, and throws what is not. */
export function examine(name: string, describe: () => string): Examination {
  try {
    return { name, ok: true, detail: describe() };
  } catch (error) {
    return { name, ok: false, detail: describeError(error) };
  }
}
