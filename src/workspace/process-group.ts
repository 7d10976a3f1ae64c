import { spawn } from "node:child_process";
import { Duplex } from "node:stream";
import { orUndefined } from "../text/errors.ts";

export interface Launch {
  readonly script: string;
  /** What the script has as `"$@"`. The shell never reads them as code. */
  readonly args?: readonly string[];
  readonly cwd: string;
  /** Whether the script enters a sandbox. What runs outside that is then not taken from the PATH, which may be written from inside. */
  readonly entersSandbox?: boolean;
  readonly env: NodeJS.ProcessEnv;
  /** Ends the run when it aborts. */
  readonly signal: AbortSignal;
  /** What the group is sent when the run is ended, before it is killed. SIGTERM by default. */
  readonly endWith?: "SIGTERM" | "SIGINT";
  /** Takes stdout and stderr, merged. No more is read until its promise, if it returns one, has settled. */
  readonly onOutput: (chunk: Buffer) => Promise<unknown> | undefined;
  /** If given, it takes stderr, which is then not merged. */
  readonly onErrors?: (chunk: Buffer) => void;
}

/**
 * Descriptor 3 joins this shell to us. It carries the exit code, and if we die, even of SIGKILL, its end makes the
 * first subshell kill the group. `cat` gives the command a real pipe: in a sandbox, Node cannot write to a socket.
 * All but the command ignore SIGTERM from their birth, since a quick command can end before `cat` has begun.
 */
const wrapper = (merged: boolean, find: string) => `
trap '' TERM INT
(read -r _ <&3; kill -KILL 0) >/dev/null 2>&1 &
script=$1; shift
if bash=$(${find} bash); then set -- "$bash" -o pipefail -c "$script" bash "$@"; else set -- /bin/sh -c "$script" sh "$@"; fi
cat=$(${find} cat) || cat=cat
{ (trap - TERM INT; exec "$@" ${merged ? "2>&1" : ""} 3>&-); echo $? >&3; } | "$cat" 3>&-`;

/** How long processes get to end by themselves. */
const GRACE_MS = 2000;

/**
 * Runs a script in a process group of its own, and leaves nothing of that group behind. The exit code is null if the
 * script did not get to its end. Throws if it cannot be started.
 */
export function runInGroup(launch: Launch): Promise<number | null> {
  const { script, args = [], cwd, env, signal, endWith, onOutput, onErrors } = launch;
  const find = launch.entersSandbox ? "command -pv" : "command -v";
  const child = spawn("/bin/sh", ["-c", wrapper(!onErrors, find), "sh", script, ...args], {
    cwd,
    env,
    detached: true,
    stdio: ["ignore", "pipe", onErrors ? "pipe" : "ignore", "pipe"],
  });
  const [, output, errors, control] = child.stdio;
  const send = (name: NodeJS.Signals) => orUndefined(() => child.pid && process.kill(-child.pid, name));

  return new Promise((resolve, reject) => {
    let exitCode: number | null = null;
    let grace: NodeJS.Timeout | undefined;

    function finish(): void {
      clearTimeout(grace);
      signal.removeEventListener("abort", wind);
      send("SIGKILL");
      output?.destroy();
      errors?.destroy();
      control?.destroy();
      resolve(exitCode);
    }

    /** The output ends once all that hold it open have gone. While our reader is slow, theirs is not the delay. */
    function wind(): void {
      send((signal.aborted && endWith) || "SIGTERM");
      grace ??= setTimeout(() => {
        if (output?.isPaused() && !signal.aborted) grace?.refresh();
        else setImmediate(finish);
      }, GRACE_MS);
    }

    child.on("error", reject);
    if (child.pid === undefined || !output || !(control instanceof Duplex)) return;

    if (onErrors) errors?.on("data", onErrors);
    control.on("error", () => undefined);
    control.on("data", (text: Buffer) => {
      if (!signal.aborted) exitCode = Number.parseInt(text.toString(), 10);
      wind();
    });
    output.on("data", (chunk: Buffer) => {
      const taken = onOutput(chunk);
      if (!taken) return;

      output.pause();
      taken.finally(() => output.resume());
    });
    // The code is written before the output ends, but may be read just after it.
    output.on("close", () => (exitCode === null && !signal.aborted ? setTimeout(finish, 100) : finish()));

    if (signal.aborted) wind();
    else signal.addEventListener("abort", wind);
  });
}
