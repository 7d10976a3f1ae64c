/** The ledger compares the times of calls with each other and with those of files, which a clock set back upsets. */

import type { Ledger } from "../ledger/ledger.ts";
import { lastSeen } from "../ledger/records/sessions.ts";
import { formatDuration } from "../text/time.ts";
import { clockOrigin, setBackSince } from "../workspace/clock.ts";

/** Returns what to log if the clock was set back since the session's last event. That counts as a lost event. */
export function followClock({ database, session }: Ledger): string | undefined {
  const setBack = setBackSince(lastSeen(database, session), session.clockOrigin);
  session.clockOrigin = clockOrigin();
  if (setBack <= 0) return undefined;

  // A file that is changed from now on must not seem older than the session.
  session.startedAt -= setBack;
  if (session.turn) session.turn.untimed = true;
  return `The clock was set back by ${formatDuration(setBack)}, so no earlier result is reused.`;
}
