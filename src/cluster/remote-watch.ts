/** `sync` knows nothing of Temporal, so one worker of each queue watches the remote for what people have pushed. */

import { readLogCommit } from "../runner/sync/log-commit.ts";
import { type Fetched, logCommitsIn, type Remote } from "../runner/sync/remote.ts";
import type { Typed } from "../tasks/chain.ts";
import type { Payload } from "../tasks/events.ts";
import { orUndefined } from "../text/errors.ts";

/** By id, a log's label, and the task or forest whose workflow it belongs to. */
export type RemoteLogs = Readonly<Record<string, { readonly label: string; readonly owner: string }>>;

const isCreation = (payload: Typed): payload is Extract<Payload, { type: "created" }> => payload.type === "created";

export async function listRemoteLogs(remote: Remote, earlier: RemoteLogs): Promise<RemoteLogs> {
  function ownerOf(id: string, logCommit: Fetched): string {
    const first = orUndefined(() => readLogCommit(remote.root, id, logCommit))?.events[0]?.payload;
    return (first && isCreation(first) && first.forest?.id) || id;
  }

  const logs = [...logCommitsIn(await remote.fetch())].map(([id, logCommit]) => {
    const owner = earlier[id]?.owner ?? ownerOf(id, logCommit);
    return [id, { label: logCommit.subject, owner }];
  });
  return Object.fromEntries(logs);
}

/** Less than the three minutes in which a workflow uses up its tries. */
const OUTAGE_MS = 60_000;

/**
 * Returns a function that tells, at each call, the owners of the logs that have grown. `look` gives undefined if it
 * fails. The first call names all owners, so none is missed. So does the first after an outage, in which any workflow
 * may have given up.
 */
export function watchWith(
  look: (earlier: RemoteLogs) => Promise<RemoteLogs | undefined>,
  clock = Date.now,
): () => Promise<Set<string>> {
  let seen: RemoteLogs = {};
  let failedAt: number | undefined;
  return async () => {
    const lookedAt = clock();
    const now = await look(seen);
    if (!now) {
      failedAt ??= lookedAt;
      return new Set();
    }

    const followsOutage = failedAt !== undefined && clock() - failedAt > OUTAGE_MS;
    const earlier = followsOutage ? {} : seen;
    seen = now;
    failedAt = undefined;
    return ownersOfChanged(earlier, now);
  };
}

function ownersOfChanged(earlier: RemoteLogs, now: RemoteLogs): Set<string> {
  const changed = Object.entries(now).filter(([id, { label }]) => earlier[id]?.label !== label);
  return new Set(changed.map(([, { owner }]) => owner));
}
