/** Which channels and verdicts are on. An optional key is left out at its default, as trust goes by a digest of this. */
export interface Policy {
  readonly inform: boolean;
  readonly reuse: boolean;
  readonly nudge: boolean;
  readonly hold: boolean;
  /** Whether the view also ends every request, where a host can do that. It breaks some providers' caches and thinking. */
  readonly everyStep?: true;
  readonly collect?: false;
}

export const DEFAULT_POLICY: Policy = { inform: true, reuse: true, nudge: true, hold: true };

/** `HOLDSTRUE_OFF=1` switches off everything. */
export function isSwitchedOff(environment: NodeJS.ProcessEnv): boolean {
  return !/^(|0|false|no)$/i.test(environment.HOLDSTRUE_OFF ?? "");
}
