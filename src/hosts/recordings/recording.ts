import type { ToolCall } from "../../session/event.ts";

/** One thing that happened in a recorded run, in a form that is the same for every format. Sizes are characters. */
export type RecordedEntry =
  /** Starts a run. `root` is the absolute folder that the agent worked in. */
  | { readonly kind: "begin"; readonly root: string; readonly name?: string }
  /** The system prompt, as far as it was recorded. It stays through a compaction. */
  | { readonly kind: "system"; readonly size: number }
  /** A person's words, or the task. It starts a turn. */
  | { readonly kind: "prompt"; readonly text: string }
  /** Other text that the host put into the history, such as a reminder. */
  | { readonly kind: "note"; readonly size: number }
  /**
   * One call of the model, with all before it as input. `size` is what its reply adds to the history: its text, its
   * reasoning and its tool calls' arguments. `inputTokens` is the whole input as recorded, cached or not.
   */
  | { readonly kind: "step"; readonly size: number; readonly inputTokens?: number }
  /** A tool call of the step before it, with its result. */
  | { readonly kind: "call"; readonly call: ToolCall; readonly result: RecordedResult }
  /** The history is replaced by a summary, and what the host keeps, of this size. */
  | { readonly kind: "compaction"; readonly size: number };

export interface RecordedResult {
  /** Of all that the model was given for the call, with the host's wrapping. */
  readonly size: number;
  /**
   * What the tool itself printed and the model saw, without the wrapping. A native read's lines are each its number,
   * a tab and its text. Where the host left some out, `CUT` stands on a line of its own.
   */
  readonly output: string;
  /** `failed`: it ran, and exited with another code than 0. `refused`: it did nothing. */
  readonly status: "ok" | "failed" | "refused" | "unknown";
  /** Whether the host trims blank lines from the ends of the output. */
  readonly trimmed?: boolean;
  /** For a native read, how many lines the file has, if the result says. */
  readonly fileLines?: number;
}

export const CUT = "\u0000cut";

/** A kind of recording. A file is a sequence of JSON values: the lines of a JSON Lines file, or one whole document. */
export interface RecordingFormat {
  readonly name: string;
  /** Whether a file that starts with these values, of which there are up to 50, is in this format. */
  matches(first: readonly unknown[]): boolean;
  open(): RecordingReader;
}

/** Takes a file's values in order, and keeps no more than the calls that wait for their results. Never throws. */
export interface RecordingReader {
  /** What a value completes. `skip` is called for it, or for each row inside it, that is not understood. */
  read(value: unknown, skip: () => void): RecordedEntry[];
  end(): RecordedEntry[];
}
