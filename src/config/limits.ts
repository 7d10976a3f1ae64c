/** What bounds a task. Times are in milliseconds. */
export interface Limits {
  /** How often one stage may be tried. */
  readonly attempts: number;
  /** For one attempt. */
  readonly timeout: number;
  /** For the whole task: the time of its agents and checks, its dollars and its tokens. */
  readonly time?: number;
  readonly cost?: number;
  readonly tokens?: number;
  /** For how long it may lie idle before all is verified again. */
  readonly lifespan: number;
  readonly milestones: number;
  /** The first wait for an environment that is down. Each later one is twice as long. */
  readonly backoff: number;
}

const HOUR_MS = 3_600_000;

export const DEFAULT_LIMITS: Limits = {
  attempts: 5,
  timeout: HOUR_MS,
  lifespan: 72 * HOUR_MS,
  milestones: 20,
  backoff: 2000,
};
