/** An event is signed and can never be changed, so it is redacted before it enters its log. */

import { dirname } from "node:path";
import type { Database } from "../../store/database.ts";
import type { SecretValue } from "../../text/secret-values.ts";
import type { Typed } from "../chain.ts";
import { noteCopiedSecrets } from "./copied.ts";
import { checkoutsAround, forgetListing, knownSecrets } from "./known.ts";
import { redactTexts } from "./scan.ts";

/** The events that quote what a command in the task's worktree has printed. */
const AFTER_COMMANDS = new Set(["returned", "checked", "vetted", "failed"]);

export function redactedEvents(database: Database, id: string, payloads: readonly Typed[]): readonly Typed[] {
  const worktree = worktreeOf(database, id);
  if (worktree && payloads.some(({ type }) => AFTER_COMMANDS.has(type))) forgetListing(worktree);

  const known = secretsAround(database, id);
  const paths = payloads.flatMap((payload) =>
    "changed" in payload && Array.isArray(payload.changed) ? payload.changed : [],
  );
  if (worktree) noteCopiedSecrets(dirname(database.path), id, { root: worktree, paths }, known);
  return redactTexts(payloads, known);
}

/** The secrets of the environment, of the user's checkouts and, with an id, of that task's worktree. */
export function secretsAround(database: Database, id?: string): SecretValue[] {
  const worktree = id && worktreeOf(database, id);
  return knownSecrets([...checkoutsAround(dirname(database.path)), ...(worktree ? [worktree] : [])]);
}

function worktreeOf(database: Database, id: string): string | null | undefined {
  return database.get<{ worktree: string | null }>("SELECT worktree FROM tasks WHERE id = ?", id)?.worktree;
}
