/** What the writer and the reader of a `.tw` file agree on. `docs/internals/task-file.md` specifies it. */
import { nounOf } from "../chain.ts";

export const FILE_FORMAT = 2;

export const LIMITS = { bytes: 64 * 1024 * 1024, depth: 200, values: 5_000_000, events: 100_000, signatures: 10_000 };

/** What has keys of a user's or an agent's choosing is a JSON literal, so that none of them is taken for a keyword. */
export const CONTEXT = {
  "@version": 1.1,
  "@vocab": "urn:holdstrue:terms:",
  provenance: { "@container": "@list" },
  pendingActions: { "@container": "@list" },
  body: { "@type": "@json" },
  constraints: { "@type": "@json" },
};

export const urnOf = (id: string) => `urn:holdstrue:${nounOf(id)}:${id}`;

/** A file that is not to be believed. Its message is one line that names the place. */
export class Refusal extends Error {}
