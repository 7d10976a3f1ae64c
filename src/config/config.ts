import type { Limits } from "./limits.ts";
import { DEFAULT_POLICY, type Policy } from "./policy.ts";

export const CONFIG_FILE = ".holdstrue/config.yaml";
export const LOCAL_CONFIG_FILE = ".holdstrue/config.local.yaml";

/** A command that the project names as proof. Times are in milliseconds. */
export interface Check {
  readonly name: string;
  readonly run: string;
  /** From the worktree's root, which is "". */
  readonly cwd: string;
  /** Patterns for the files that it rests on. With none, it rests on all. */
  readonly inputs: readonly string[];
  /** Patterns for the files that it writes. */
  readonly outputs: readonly string[];
  readonly timeout: number;
  /** A pattern for the JUnit or TAP files that it writes. */
  readonly report?: string;
  /** Other spellings of `run`. */
  readonly also: readonly string[];
  readonly when: "stop" | "push" | "manual";
  /** A command that runs the test files which stand in the place of its `{files}` or, with none, leads to a known runner. */
  readonly related?: string;
}

/** A command that prints the state of something outside the repository. */
export interface Probe extends Pick<Check, "name" | "run" | "cwd" | "timeout"> {
  /** For how long a reading stands. With 0 it runs at every use. */
  readonly ttl: number;
}

export interface FactSettings {
  /** What the confidences of two agents must average above, to verify a fact. */
  readonly threshold: number;
  /** For how long a fact with no evidence stands. */
  readonly lapse: number;
  /** The most tokens that a brief takes. */
  readonly brief: number;
}

/** Who can work on a task: a command, or a host with settings. With neither, the host of its name. */
export interface Agent {
  readonly name: string;
  readonly command?: string;
  readonly host?: string;
  readonly model?: string;
  readonly turns?: number;
  readonly allow: readonly string[];
  readonly args: readonly string[];
}

export interface TaskSettings {
  readonly agent?: string;
  /** By role or stage, the name of an agent. */
  readonly roles: Readonly<Record<string, string>>;
  /** The names of probes that fail while the environment is down. */
  readonly environment: readonly string[];
  /** Patterns for files whose change a person must approve. */
  readonly risky: readonly string[];
  /** Patterns for the ignored files that a new worktree gets from the user's checkout. */
  readonly copy?: readonly string[];
  readonly limits: Partial<Limits>;
}

/** The config files, merged, with every default filled in. */
export interface Config {
  readonly policy: Policy;
  readonly checks: readonly Check[];
  readonly probes: readonly Probe[];
  readonly facts: FactSettings;
  /** A number is the stop guard's budget. */
  readonly stop: number | "strict" | "off";
  /** Whether what a stop leaves goes on after it, as it does by default. With `wake`, a failure wakes the agent. */
  readonly background?: false | "wake";
  readonly verify?: "run" | "ask";
  /** A command prefix for all that we run. */
  readonly sandbox?: string;
  /** `secrets` are patterns for the ignored secrets that a scratch copy may have. */
  readonly scratch?: { readonly secrets: readonly string[] };
  /** A command that makes a task's new worktree ready. */
  readonly setup?: string;
  /** A command that is run when a gate opens, or a task stops or ends. */
  readonly notify?: string;
  readonly agents?: readonly Agent[];
  readonly tasks?: TaskSettings;
}

export const DEFAULT_BUDGET_MS = 30_000;

export const DEFAULT_CONFIG: Config = {
  policy: DEFAULT_POLICY,
  checks: [],
  probes: [],
  facts: { threshold: 0.8, lapse: 24 * 60 * 60 * 1000, brief: 1000 },
  stop: DEFAULT_BUDGET_MS,
};

export const DEFAULT_TIMEOUT_MS = 30 * 60 * 1000;
export const DEFAULT_PROBE_TIMEOUT_MS = 30_000;

/** Who runs checks and probes for an agent. Unless the config says, we run nothing outside a host's sandbox. */
export function verifyMode({ verify, sandbox }: Config, isHostSandboxed: () => boolean): "run" | "ask" {
  return verify ?? (sandbox === undefined && isHostSandboxed() ? "ask" : "run");
}
