import type { Source, Validated } from "../config/cache.ts";
import type { InForce } from "../config/trust.ts";
import type { EvidenceStore } from "../store/evidence-store.ts";
import type { Worktree } from "../workspace/repository.ts";

/** One worktree, with all that its evidence is made from. */
export interface Repo {
  readonly worktree: Worktree;
  readonly evidenceStore: EvidenceStore;
  readonly config: InForce;
  /** Whether `config.sandbox` is one that the host has lent. */
  readonly isSandboxLent?: true;
  /**
   * Whose variables this process has, if it would run the checks with them: a shell's or the host's. A server may have
   * been given only a few.
   */
  readonly environment?: "shell" | "host";
  /** What all that runs in this worktree gets, so that it finds this worktree's code and not another's. */
  readonly variables?: Readonly<Record<string, string>>;
  readonly home: string;
  /** Looking at files and git throws after this time. */
  readonly deadline: number;
  readonly validateConfig: (sources: Source[]) => Validated;
}

/** Whether a deadline is that of a hook which a tool call or a prompt waits for. A command or a stop has far longer. */
export function isHurried(deadline: number): boolean {
  return deadline - Date.now() < 10 * 60_000;
}
