import type { Exit } from "../evidence/agent-runs/own-runs.ts";
import type { StoppingHost } from "../evidence/stop/stop.ts";
import type { Prices } from "../ledger/collect.ts";
import type { Identity } from "../ledger/ledger.ts";
import type { Verdict } from "../ledger/verdict.ts";
import type { Effect } from "../shell/effects.ts";

/** Something that happened in a host, in a host-neutral form. */
export type Event = Identity & {
  readonly cwd: string;
  /** Reads what the host's transcript has gained since `bookmark`. */
  readonly catchUp?: (bookmark: string | undefined) => History;
} & Happening;

export type Happening =
  /**
   * `compact` and `clear` end the context's epoch. After `clear`, the session is the same person's same agent under a
   * new id, so the work of the session before it is its own. `follows` is that session's id, where the host names it.
   */
  | {
      readonly kind: "start";
      readonly reason: "startup" | "resume" | "compact" | "clear";
      readonly follows?: string;
      readonly fork?: Fork;
    }
  | { readonly kind: "compacting" }
  /** `interrupts`: calls that never reported a result are over, unless they run in the background. */
  | {
      readonly kind: "prompt";
      readonly text?: string;
      /** The host's id for it. One that is typed in mid-turn has the id of the prompt that is being worked on. */
      readonly name?: string;
      /** Whether the agent may end its turn on it with no `stop`. */
      readonly endsUnseen?: boolean;
      readonly interrupts: boolean;
      readonly ended?: readonly string[];
    }
  | { readonly kind: "before"; readonly call: ToolCall; readonly replaceable: boolean }
  /** The host is asking the person whether the context's latest call may run. */
  | { readonly kind: "permission" }
  | { readonly kind: "after"; readonly results: readonly Result[] }
  | ModelRequest
  /** `waiting`: its subagents are still at work, and it will go on when they end. */
  | ({ readonly kind: "stop"; readonly message: string; readonly waiting: boolean } & StoppingHost)
  | { readonly kind: "end" };

/** The host has seen the background run's alert, which may be for another session of the repository. */
export interface Alert extends Pick<Identity, "host" | "session"> {
  readonly kind: "alert";
  readonly cwd: string;
  /** Whether the answer can reach the person, and whether it can start a turn. */
  readonly canTell: boolean;
  readonly canWake: boolean;
}

/** The session begins with a copy of another's conversation. */
export interface Fork {
  /** The last prompt that was copied, where a fork need not have them all. */
  readonly through?: string;
}

/** A request is about to go to the model, on a host that lets us change it. */
export interface ModelRequest {
  readonly kind: "request";
  /** Its whole history, from a host that can put stubs in it. */
  readonly messages?: readonly Sent[];
  readonly cache?: Cache;
  /** When the request before it went, from a host that does not tell us of each. */
  readonly previousAt?: number;
  /** Whether a note that came with a result outlives that result's stub. */
  readonly keepsNotes?: boolean;
  /** False if a view that is not stored would cost this request its cache or its thinking. */
  readonly canShowView?: boolean;
}

/** How the model in use is billed for its prompt cache. */
export interface Cache {
  readonly model: string;
  readonly prices: Prices;
  /** In milliseconds, the pause after which the cache is surely gone. Missing if that is not known. */
  readonly lifetime?: number;
}

export type ToolCall = { readonly name: string; readonly cwd: string } & (
  | { readonly command: string; readonly background?: boolean }
  /** `identity` is equal for two calls that do the same. */
  | { readonly label: string; readonly effects: readonly Effect[]; readonly identity: string }
);

export interface Result {
  readonly call: ToolCall;
  readonly output: string;
  /** Whether the model gets `output`. If not, the transcript will say what it got. */
  readonly shown: boolean;
  readonly cut?: boolean;
  /** Whether the host refused the call, so that it did nothing. */
  readonly refused?: boolean;
  /** Whether it goes on in the background. */
  readonly running?: boolean;
  /** Whether the answer can replace the output. */
  readonly replaceable?: boolean;
  /** For a shell command, if the host says how it ended. */
  readonly exit?: Exit;
  /** How long it ran, without the wait for permission. It is asked only after such a wait, and before `exit`. */
  readonly duration?: () => number | undefined;
  /** Files that the host tells the model to read again. */
  readonly demands?: readonly string[] | "all";
}

/** One piece of a request, as the host has it: with our earlier stubs only if the host stores those. */
export interface Sent {
  /** The model call that it came with, counted from any start. */
  readonly step: number;
  /** In characters. */
  readonly size: number;
  /** For a result or an edit's arguments, the host's name for the call. For thinking, a lasting name of its own. */
  readonly call?: string;
  /** Missing for a result, and for what is never collected. */
  readonly part?: "arguments" | "thinking";
  /** A result's text, or the arguments as JSON. */
  readonly text?: string;
  /** Whether the host would lose something else with it, such as words that the user typed. */
  readonly stays?: boolean;
  /** Whether it has thinking that cannot be removed, and that the provider refuses once anything before it has changed. */
  readonly signed?: boolean;
}

/** All that has been collected of a request's history, now or earlier. */
export interface Collected {
  /** By call, what stands in the place of its result. */
  readonly stubs?: Readonly<Record<string, string>>;
  /** By call, what stands in the place of each long text among its arguments. */
  readonly argumentStubs?: Readonly<Record<string, string>>;
  readonly goneThinking?: readonly string[];
}

export interface History {
  readonly bookmark: string | undefined;
  /** Whether the model's window still holds all that it held. */
  readonly continuity: "kept" | "rewound" | "compacted" | "unsure";
  /** By name, prompts that the user is known to have taken back. */
  readonly takenBack?: readonly string[];
  /** The names of the latest prompts and calls in the transcript, the oldest first. */
  readonly names?: () => readonly string[];
  /** The texts that the model was given for results that were not `shown`. */
  readonly delivered?: readonly string[];
  /** Calls that are over, whether or not an event said so. */
  readonly ended?: readonly string[];
  /** By name, how shell calls ended. */
  readonly exits?: readonly (readonly [call: string, exit: Exit])[];
  /** Whether the running call's result may be used by a program before the model sees it. */
  readonly scripted?: boolean;
}

export interface Answer extends Collected {
  readonly verdict: Verdict;
  /** Text to add at the tail of the model's history: Inform's, and a nudge's note. */
  readonly note?: string;
  /** For a reused command that changes folder, where the shell must still go. */
  readonly cwd?: string;
  /** For a request: text for its very end, behind the cache breakpoint, which the host must not store. */
  readonly view?: string;
  /** At a stop, why the agent must go on. */
  readonly sendBack?: string;
  /** What the person is told: at a stop, and beside a hold or a note at any other event. */
  readonly tell?: string;
  /** At an alert, whether the idle agent is to be given a turn. */
  readonly wakes?: boolean;
}

export const SILENCE: Answer = { verdict: { kind: "allow", reason: "" } };

/** A hook starts some time after its call has ended, so the call seems to have begun later than it did. */
const HOOK_LAG_MS = 200;

/** When at the earliest a call began to run, if the host says how long it took. */
export function ranFrom({ exit, duration }: Result, reportedAt: number): number | undefined {
  const ran = duration?.() ?? exit?.duration;
  return ran === undefined ? undefined : reportedAt - ran - HOOK_LAG_MS;
}
