import type { Worktree } from "../../workspace/repository.ts";
import type { Fields } from "../payload.ts";

/** An item in a list of a host's JSON settings, which spares the person a question about our server. */
export interface SettingsApproval {
  readonly of: "server" | "tools";
  /** The keys that lead to the list. */
  readonly list: readonly string[];
  readonly item: string;
}

/** How a host is told of our MCP server. */
interface ServerSetup {
  /** The one file of a project that lists servers. Each worktree needs its own. */
  readonly file: string;
  /** What the entry needs besides its command. */
  readonly options: Fields;
  /** Those options that are enough while no hook goes through the server, if fewer are. */
  readonly withoutHooks?: Fields;
  /** What the settings that have the hooks need, so that nobody is asked. */
  readonly approvals: readonly SettingsApproval[];
  /** A shell command with which a person puts the entry into their own settings, outside the project. */
  addCommand(entry: Fields): string;
}

/** Which of a host's hooks can go through the MCP server. */
export interface Resident {
  /** By event, the fields of the payload to ask for. */
  readonly fields: Readonly<Record<string, readonly string[]>>;
  /** Fixed arguments, by which the server knows what this list of hooks leaves to it. */
  readonly marks?: Fields;
  /** The item in a person's settings by which they have switched our server off. */
  readonly refusal?: SettingsApproval;
}

interface AlertHook {
  readonly event: string;
  readonly matcher?: string;
  /** The name that it gives `holdstrue hook`, if that is not the host's. */
  readonly name?: string;
  readonly options?: Fields;
}

/** The part of a host that `init`, `uninstall` and `doctor` use. */
export interface Setup {
  readonly name: string;
  readonly title: string;
  /** A folder whose presence, in the repository or at home, shows that the host is used. */
  readonly folder: string;
  /** The settings file that a team shares. */
  readonly sharedFile: string;
  /** Files for one person's hooks, in order of preference. The first that git does not track is used. */
  readonly personalFiles: readonly string[];
  /** The events to hook, each with a pattern for the tools if not all of them are wanted. */
  readonly events: Readonly<Record<string, string | undefined>>;
  /** Whether other programs use its folder too, so that only its own program shows that it is in use. */
  readonly sharesFolder?: boolean;
  /** The event at which the stop guard looks, if it is not `Stop`. */
  readonly stopEvent?: string;
  /** What the stop's hook needs for the host to show what the person is waiting for. */
  readonly stopLabel: Fields;
  /** Whether the host skips a hook that has changed, until the person trusts it again. */
  readonly trustsByHash?: boolean;
  /** The hooks by which an idle session hears of a late failure. Without them it hears at its next event. */
  readonly alertHooks?: readonly AlertHook[];
  /** What a second is in a hook's time-out, if it is not 1. */
  readonly timeoutsPerSecond?: number;
  readonly resident?: Resident;
  readonly server: ServerSetup;
  /** A shell expression for the worktree's root, as a hook sees it. */
  readonly rootExpression: string;
  /** What a person still has to do after `init`. */
  readonly nextSteps: readonly string[];
  /** Whether a linked worktree needs `folder` before the host loads the first checkout's hooks. */
  readonly needsFolder: boolean;
  /** The checkout whose personal files the host loads in a worktree. It may serve other worktrees too. */
  home(worktree: Worktree): string;
  /** Whether the host loads a linked worktree's own files, `sharedFile` among them. If not, it loads all from `home`. */
  readonly loadsOwnFiles: boolean;
  /** Starts the host so that it runs its hooks but reaches no model. Returns what keeps them from running, if known. */
  exercise(cwd: string, environment: NodeJS.ProcessEnv): Promise<string | undefined>;
}
