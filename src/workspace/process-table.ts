/** What the system tells of other processes: through /proc, or else through `ps` and `lsof`. */
import { existsSync, readdirSync, readFileSync, readlinkSync } from "node:fs";
import { decodeExactly } from "../text/decode.ts";
import { orUndefined } from "../text/errors.ts";
import { runProgram } from "./process.ts";

export interface ProcessTable {
  /** The living processes, but for this one, that have such a value in a variable. The value must have no space. */
  marked(variable: string, isWanted: (value: string) => boolean): number[];
  /** The folder that a process works in. */
  folderOf(pid: number): string | undefined;
}

export function processTable(): ProcessTable {
  return existsSync("/proc/self/environ") ? FROM_PROC : FROM_PS;
}

const FROM_PROC: ProcessTable = {
  marked(variable, isWanted) {
    const pids = (orUndefined(() => readdirSync("/proc")) ?? []).map(Number);
    return pids.filter((pid) => pid > 0 && pid !== process.pid && hasMark(environmentOf(pid), variable, isWanted));
  },
  folderOf: (pid) => orUndefined(() => readlinkSync(`/proc/${pid}/cwd`))?.replace(/ \(deleted\)$/, ""),
};

/** A process that has ended has no environment, even before its parent has waited for it. */
function environmentOf(pid: number): string[] {
  return orUndefined(() => decodeExactly(readFileSync(`/proc/${pid}/environ`)))?.split("\0") ?? [];
}

function hasMark(environment: readonly string[], variable: string, isWanted: (value: string) => boolean): boolean {
  const entry = environment.find((each) => each.startsWith(`${variable}=`));
  return entry !== undefined && isWanted(entry.slice(variable.length + 1));
}

export const FROM_PS: ProcessTable = {
  marked(variable, isWanted) {
    const mentions = [...askPs("axeww")].filter(([pid, line]) => pid !== process.pid && line.includes(`${variable}=`));
    if (mentions.length === 0) return [];

    // The environment follows the arguments with nothing between, and an argument may look like a variable.
    const commands = askPs("axww");
    return mentions.flatMap(([pid, line]) => {
      const command = commands.get(pid);
      const environment = command !== undefined && line.startsWith(command) ? line.slice(command.length) : "";
      return hasMark(environment.split(" "), variable, isWanted) ? [pid] : [];
    });
  },
  folderOf(pid) {
    const folder = /^n(\/.*?)( \(deleted\))?$/m.exec(ask("lsof", ["-a", "-p", `${pid}`, "-d", "cwd", "-Fn"]))?.[1];
    // Without lsof there is only the folder that the process was started in.
    return folder ?? / PWD=(.*?)(?= \w+=|$)/m.exec(ask("ps", ["eww", "-o", "command=", "-p", `${pid}`]))?.[1];
  },
};

/** Each process's command line, by its id. With the option `e`, its environment comes after that. */
function askPs(options: string): Map<number, string> {
  const rows = ask("ps", [options, "-o", "pid=", "-o", "command="]).matchAll(/^ *(\d+) (.*)$/gm);
  return new Map([...rows].map(([, pid, line = ""]) => [Number(pid), line.trimEnd()]));
}

const PATIENCE_MS = 5000;

/** The program gets no mark of ours. Outside a UTF-8 locale it would escape the letters of a folder's name. */
function ask(program: string, args: readonly string[]): string {
  const env = {
    PATH: `/bin:/usr/bin:/usr/sbin:${process.env.PATH ?? ""}`,
    LC_ALL: process.platform === "darwin" ? "en_US.UTF-8" : "C.UTF-8",
  };
  const options = { cwd: "/", env, deadline: Date.now() + PATIENCE_MS };
  return orUndefined(() => runProgram(program, args, options).stdout.toString()) ?? "";
}
