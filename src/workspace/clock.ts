/** How far two devices' clocks may differ before a time from one counts as lying in the other's future. */
export const CLOCK_SKEW_MS = 5 * 60_000;

/** Two readings of `clockOrigin` differ by less than this unless the clock was set. */
const JITTER_MS = 1000;

/**
 * When the machine started, by the clock as it is set now. It falls only if the clock is set back, and so shows that
 * even after the clock has made up the difference.
 */
export function clockOrigin(): number {
  return Date.now() - Number(process.hrtime.bigint() / 1_000_000n);
}

/** How far the clock has been set back since it showed `at`, with this `origin`. 0 if it has not. */
export function setBackSince(at: number, origin: number | undefined): number {
  const fall = origin === undefined ? 0 : origin - clockOrigin();
  return Math.max(fall > JITTER_MS ? fall : 0, at - Date.now());
}
