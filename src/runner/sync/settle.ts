/** A person's choice between the two sides of a fork. */
import { rmSync } from "node:fs";
import { doubtAbout } from "../../config/keys.ts";
import { type EventActor, eventsThatCount, type Logged, nounOf, type Typed } from "../../tasks/chain.ts";
import { writeTaskFile } from "../../tasks/file/write.ts";
import { forkIn } from "../../tasks/forest/card.ts";
import { type Forest, loadForest, tipsOf } from "../../tasks/forest/forest.ts";
import { loadMembers } from "../../tasks/forest/members.ts";
import { forkPath, givenUpPath, keepSide } from "../../tasks/forks.ts";
import { loadTask } from "../../tasks/log.ts";
import { commonLength, headOf, type SignedLog, signedLog } from "../../tasks/signed.ts";
import type { Task } from "../../tasks/task.ts";
import type { UnplacedEvent } from "../../workflow/reapply.ts";
import { askGit } from "../../workspace/git.ts";
import { type LogStore, replace, signersAfter, whileRewritable } from "./receive.ts";

/**
 * Either way the log becomes a longer one of theirs, so every other device can follow. Ours stays as a file, whose path
 * is returned, or in the log after an event that says where it goes on from.
 */
export function settle(
  logStore: LogStore,
  theirs: SignedLog,
  keep: "mine" | "theirs",
  by: EventActor,
): string | undefined {
  const { database, store, home } = logStore;
  const { id } = theirs;
  const ours = signedLog(database, id);
  const common = commonLength(ours.events, theirs.events);
  if (common === theirs.events.length) {
    rmSync(forkPath(store, id));
    return undefined;
  }

  const doubt = doubtAbout(signersAfter(theirs, common), home);
  if (doubt)
    throw new Error(
      `The other side cannot be taken into the log. ${doubt} To be rid of it, delete ${forkPath(store, id)}.`,
    );

  const counted = eventsThatCount(ours.events);
  const to = counted.findLast(({ number }) => number <= common)?.number ?? 1;
  const path = givenUpPath(store, id, headOf(database, id).hash);
  keepSide(path, writeTaskFile(ours));

  const own = counted.filter(({ number }) => number > common);
  rewrite(logStore, theirs, ours.events.length, keep === "mine" ? [rewinding(by, to), ...own] : []);
  return keep === "theirs" ? path : undefined;
}

function rewinding(actor: EventActor, to: number): UnplacedEvent {
  const payload = { type: "rewound", to };
  return { at: Date.now(), actor, payload };
}

function rewrite(logStore: LogStore, log: SignedLog, length: number, entries: readonly UnplacedEvent[]): void {
  if (!whileRewritable(logStore, log.id, () => replace(logStore, log, length, entries)))
    throw new Error(`A runner has ${nounOf(log.id)} ${log.id}. Settle it when that has ended.`);
}

/**
 * A join is in two logs, and a choice may have kept it in only one. The forest then goes back to before it, and each
 * task to before it met a commit that the branch no longer has. Returns the logs that went back.
 */
export function reconcile(logStore: LogStore, root: string, forestId: string, by: EventActor): string[] {
  const { database, store } = logStore;
  const rewound: string[] = [];
  function rewind<Kind extends Typed>(
    id: string,
    events: readonly Logged<Kind>[],
    first: Logged<Kind>,
    isKept = (_: Kind) => false,
  ): void {
    const counted = eventsThatCount(events);
    const kept = counted.filter(({ number, payload }) => number > first.number && isKept(payload));
    const to = counted[counted.indexOf(first) - 1]?.number ?? 1;
    rewrite(logStore, signedLog(database, id), events.length, [rewinding(by, to), ...kept]);
    rewound.push(id);
  }

  const forest = loadForest(database, forestId);
  if (forkIn(store, forest)) return [];

  const unfounded = eventsThatCount(forest.events).find(
    ({ payload }) => payload.type === "joined" && !isJoinOf(root, payload.commit, loadTask(database, payload.task)),
  );
  if (unfounded) rewind(forestId, forest.events, unfounded, ({ type }) => type !== "joined");

  const mended = loadForest(database, forestId);
  for (const [name, task] of loadMembers(database, mended)) {
    const stray = mended.joined.has(name) || task.cancelled ? undefined : firstStray(mended, task);
    if (stray) rewind(task.id, task.events, stray, ({ type }) => type === "amended");
  }
  return rewound;
}

/** A join that is a merge has the delivery as its second parent. */
function isJoinOf(root: string, commit: string, { delivery }: Task): boolean {
  if (!delivery) return false;

  const merged = askGit(root, ["rev-parse", "--verify", `${commit}^2`]);
  return merged === undefined || merged === delivery.commit;
}

/** For a task that has not joined: its delivery, or a merge of a commit that the forest's branch no longer has. */
function firstStray(forest: Forest, { events }: Task) {
  const tips = tipsOf(forest);
  return eventsThatCount(events).find(
    ({ payload }) => payload.type === "delivered" || (payload.type === "merging" && !tips.includes(payload.base)),
  );
}
