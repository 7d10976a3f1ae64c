import { existsSync } from "node:fs";
import type { SessionName } from "../evidence/stop/work.ts";
import type { Actor } from "../facts/fact.ts";
import { digested } from "../ledger/plan.ts";
import { type RunningCall, runningCalls, saveCall } from "../ledger/records/calls.ts";
import type { OwnRequest } from "../shell/own-request.ts";
import { ledgerPath, openLedgerDatabase } from "../store/ledger-database.ts";
import { orUndefined } from "../text/errors.ts";
import { askGit } from "../workspace/git.ts";
import { storeFolder, type Worktree } from "../workspace/repository.ts";

export interface Request {
  readonly ownRequest: OwnRequest | undefined;
  /** Whether it can only come from an agent, and if its environment says, from which session. */
  readonly from?: Partial<SessionName>;
  /** The host's id for the call, if it passes that on. */
  readonly name?: string;
}

export interface Caller {
  readonly actor: Actor;
  /** The worktree that the agent's call was made in. */
  readonly root?: string;
}

/** A call that began this lately is taken for the request even if its arguments could not be matched. */
const JUST_BEGUN_MS = 10_000;
const GIT_TIME_MS = 5000;

/**
 * Who is asking: the one context of which a hook saw this very request, in a call that is still running. What the
 * caller's environment says can rule a context out, and can rule out a person, but never names the actor.
 */
export function identify(worktree: Worktree, { from, name, ...request }: Request): Caller {
  const ownRequest = request.ownRequest && digested(request.ownRequest);
  const store = storeFolder(worktree);
  const database =
    ownRequest && existsSync(ledgerPath(store)) ? orUndefined(() => openLedgerDatabase(store)) : undefined;
  const sameVerb = ({ call }: RunningCall) =>
    call.plan.ownRequests?.filter(({ verb }) => verb === ownRequest?.verb) ?? [];
  const isExact = (each: RunningCall) => sameVerb(each).some(({ key }) => key === ownRequest?.key);
  const isLoose = (each: RunningCall) => sameVerb(each).some(({ key }) => key === undefined);
  const isFresh = ({ call }: RunningCall) => (call.answered ?? 0) < (call.plan.ownRequests?.length ?? 0);
  const hasJustBegun = ({ call }: RunningCall) => Math.abs(Date.now() - call.startedAt) < JUST_BEGUN_MS;

  // The environment of an agent built on the library names its session, but not its host.
  const running = ((database && orUndefined(() => runningCalls(database))) ?? []).filter(({ host, session }) =>
    from?.session ? session === from.session : host === (from?.host ?? host),
  );
  // Other arguments than the hook saw are let pass only if no other context's script could be asking.
  const isOnlyOne = ({ call }: RunningCall) =>
    running.every((other) => other.call.context === call.context || !other.call.plan.opaque);
  const possible = running.filter((each) => {
    const isLikely = sameVerb(each).length > 0 && isFresh(each) && hasJustBegun(each) && isOnlyOne(each);
    // A call that was refused never ends, and must not claim a person's request for ever.
    return isLikely || (from ? isExact(each) || isLoose(each) : isExact(each) && isFresh(each));
  });
  const narrowed = [({ call }: RunningCall) => call.name === name, isExact, isFresh].reduce(
    (rest, test) => (rest.some(test) ? rest.filter(test) : rest),
    possible,
  );

  const found = narrowed.at(-1);
  if (database && found && narrowed.every(({ call }) => call.context === found.call.context)) {
    const { host, session, agent, root, call } = found;
    orUndefined(() => database.transaction(() => saveCall(database, { ...call, answered: (call.answered ?? 0) + 1 })));
    return { actor: { kind: "agent", host, session, agent }, root };
  }
  const isHidden = (each: RunningCall) =>
    each.call.plan.opaque && hasJustBegun(each) && each.call.plan.label.includes(` ${ownRequest?.verb}`);
  if (from || found || running.some(isHidden)) return { actor: { kind: "unidentified" } };

  const user = askGit(worktree.root, ["config", "user.name"], { deadline: Date.now() + GIT_TIME_MS });
  return { actor: { kind: "person", name: user || "a person" } };
}
