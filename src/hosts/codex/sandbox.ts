/** Lends the sandbox of the agent's latest turn, through `codex sandbox`. In any doubt there is none to lend. */
import { dirname, join } from "node:path";
import { pathToFileURL } from "node:url";
import { isWithin } from "../../basis/paths.ts";
import { shellQuote } from "../../shell/quote.ts";
import { orUndefined } from "../../text/errors.ts";
import { realPath } from "../../workspace/files.ts";
import { runProgram } from "../../workspace/process.ts";
import { findWorktree } from "../../workspace/repository.ts";
import { firstRow } from "../hooks/transcript.ts";
import { type Fields, fieldsAt, listAt, textAt } from "../payload.ts";
import { findCodex } from "./process.ts";
import { codexHomeOf, latestTurn } from "./rollout.ts";

/** The first version on which both sandboxes were compared. */
const EARLIEST_VERSION = "0.177";
/** `codex sandbox` takes the environment's policy and the proxy from the config files, and would miss these. */
const UNSEEN_SETTING = /^(-p|--profile|--ignore-user-config)|shell_environment_policy|network_proxy|permissions.*=/s;
/** These decide which config files the session reads, so `codex sandbox` might read fewer. */
const CHOOSES_FILES = /^(-c=?|--config=)?[\s"']*(projects|project_root_markers|profile)\b.*=/s;
/** Another client of Codex's server may give a thread settings of its own, which no rollout has. */
const OWN_CLIENT = /^codex[-_ ]/i;

/** Codex looks for `bwrap` on the PATH, where the agent may be able to put its own. */
const SYSTEM_PATH = "/usr/bin:/bin";
/** Codex starts the command in the session's folder. */
const ENTER = 'cd "$0" && PATH=$1 && shift && exec "$@"';
/** A missing file counts as writable if it could be made. */
const NONE_WRITABLE = 'for p; do while [ ! -e "$p" ]; do p=$(dirname "$p"); done; [ ! -w "$p" ] || exit 1; done';
const TRIAL_MS = 10_000;

/** A prefix for a command. It has been tried, and cannot write to what a later run of it goes by. */
export function lentSandbox(rollout: string | undefined): string | undefined {
  const codex = process.platform === "linux" ? findCodex() : undefined;
  if (rollout === undefined || codex?.program === undefined) return undefined;

  const { program, words } = codex;
  const turn = latestTurn(rollout);
  const cwd = textAt(turn, "cwd");
  const isKnown = isOfKnownClient(fieldsAt(firstRow(rollout), "payload")) && !hasUnseenSetting(words);
  if (cwd === undefined || !isKnown || !canReproduce(turn)) return undefined;

  // The trial starts the program outside the sandbox, so it cannot be the judge of that.
  if (mayWrite(turn, program)) return undefined;

  const home = codexHomeOf(rollout);
  const state = JSON.stringify({ permissionProfile: turn.permission_profile, sandboxCwd: pathToFileURL(cwd).href });
  const command = [program, "sandbox", "--sandbox-state-json", state, "--", "/bin/sh", "-c", ENTER].map(shellQuote);
  const prefix = `PATH=${SYSTEM_PATH} CODEX_HOME=${shellQuote(home)} ${command.join(" ")} "$PWD" "$PATH"`;
  return protects(prefix, cwd, [rollout, join(home, "config.toml"), ...projectConfigs(cwd)]) ? prefix : undefined;
}

export function hasUnseenSetting(words: readonly string[]): boolean {
  return words.some((word) => UNSEEN_SETTING.test(word) || CHOOSES_FILES.test(word));
}

function isOfKnownClient(thread: Fields): boolean {
  const isRecent = (textAt(thread, "cli_version") ?? "").localeCompare(EARLIEST_VERSION, "en", { numeric: true }) >= 0;
  return isRecent && OWN_CLIENT.test(textAt(thread, "originator") ?? "");
}

/** A named profile may send its network through a proxy, and the rollout then says only that the network is on. */
export function canReproduce(turn: Fields): boolean {
  const profile = fieldsAt(turn, "permission_profile");
  const mayHaveProxy = profile.network !== "restricted" && Boolean(turn.active_permission_profile ?? turn.network);
  return profile.type === "managed" && fieldsAt(profile, "file_system").type === "restricted" && !mayHaveProxy;
}

export function mayWrite(turn: Fields, path: string): boolean {
  return listAt(fieldsAt(fieldsAt(turn, "permission_profile"), "file_system"), "entries")
    .filter(({ access }) => access === "write")
    .flatMap((entry) => foldersOf(fieldsAt(entry, "path")))
    .some((folder) => folder === "/" || isWithin(path, realPath(folder)));
}

/** A kind of place that we do not know may be anywhere. */
function foldersOf(place: Fields): string[] {
  const { kind } = fieldsAt(place, "value");
  if (kind === "slash_tmp") return ["/tmp"];
  if (kind === "tmpdir") return process.env.TMPDIR ? [process.env.TMPDIR] : [];
  return [textAt(place, "path") ?? "/"];
}

/** Codex reads one in each folder from the project's top down to the session's. */
function projectConfigs(cwd: string): string[] {
  const root = findWorktree(cwd)?.root ?? cwd;
  const folders = [realPath(cwd)];
  for (let folder = realPath(cwd); folder !== root && isWithin(folder, root); folder = dirname(folder))
    folders.push(dirname(folder));
  return folders.map((folder) => join(folder, ".codex", "config.toml"));
}

/** Whether the sandbox starts on this machine, and keeps a command from writing to these files. */
function protects(prefix: string, cwd: string, paths: readonly string[]): boolean {
  const script = `${prefix} /bin/sh -c ${shellQuote(NONE_WRITABLE)} sh "$@"`;
  const options = { cwd, deadline: Date.now() + TRIAL_MS, env: { ...process.env, PATH: SYSTEM_PATH } };
  return orUndefined(() => runProgram("/bin/sh", ["-c", script, "sh", ...paths], options))?.status === 0;
}
