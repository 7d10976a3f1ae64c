import { existsSync } from "node:fs";
import { join } from "node:path";
import { talkToHost } from "../../hosts/run-host.ts";
import { HOOK_TOOL, routeOf } from "../../hosts/settings/hook-list.ts";
import { wordsOf } from "../../hosts/settings/server-command.ts";
import type { Setup } from "../../hosts/settings/setup.ts";
import { findProgram } from "../../workspace/programs.ts";
import type { Worktree } from "../../workspace/repository.ts";
import { shown } from "../../workspace/user-files.ts";
import {
  commandsIn,
  flawIn,
  hasTeamHooks,
  holds,
  lackIn,
  loadedSettings,
  redundantSettings,
  type Settings,
} from "../host-settings.ts";
import { readRegistration } from "../registration.ts";
import type { Examination } from "./examination.ts";
import { examinePayloads } from "./payloads.ts";
import { probe } from "./probe.ts";

/** Empty if the host has none of our hooks. */
export async function examineHost(worktree: Worktree, setup: Setup): Promise<Examination[]> {
  const findings = await examineHooks(worktree, setup);
  return findings.length > 0 ? [...findings, ...examinePayloads(worktree, setup.name)] : [];
}

async function examineHooks(worktree: Worktree, setup: Setup): Promise<Examination[]> {
  const { name, title } = setup;
  const failure = (detail: string) => [{ name, ok: false, detail }];
  const loaded = loadedSettings(worktree, setup);
  const broken = loaded.find(({ problem, text }) => problem && text.includes("holdstrue"));
  if (broken) return failure(`${title} ignores a broken settings file. ${broken.problem}`);

  const installed = loaded.filter(({ hooks }) => hooks.length > 0);
  // A teammate's own hooks, committed by mistake, are of no use on this machine.
  const used = installed.find((settings) => holds(settings, "team")) ?? installed.at(-1);
  if (!used) {
    const elsewhere = `${title} loads this worktree's hooks from ${setup.home(worktree)}, which has none. Run \`holdstrue init\`.`;
    return hasTeamHooks(worktree.root, setup) ? failure(elsewhere) : [];
  }

  const problem =
    problemInSettings(worktree, setup, used) ??
    (await problemInCommand(worktree, used)) ??
    (await problemInServer(worktree, setup, used)) ??
    (await problemInHost(worktree, setup, used));
  if (problem) return failure(problem);

  const others = installed.filter((settings) => settings !== used).map(({ path }) => shown(path));
  const twice = others.length > 0 ? `. It also loads those in ${others.join(" and ")}; each call counts once` : "";
  const lack = lackIn(used, setup);
  const outdated = lack ? `. That file ${lack}: run \`${initFor(used)}\` again` : "";
  return [{ name, ok: true, detail: `${title} ran the hook in ${shown(used.path)} just now${outdated}${twice}` }];
}

function initFor(used: Settings): string {
  return holds(used, "team") ? "holdstrue init --team" : "holdstrue init";
}

function problemInSettings(worktree: Worktree, setup: Setup, used: Settings): string | undefined {
  const flaw = flawIn(used, setup);
  if (flaw) return `${shown(used.path)} ${flaw}. Run \`${initFor(used)}\` again.`;

  const [redundant] = redundantSettings(worktree, setup, used);
  if (redundant)
    return `Each hook runs twice, from ${shown(used.path)} and ${shown(redundant.path)}. Run \`holdstrue init\` again.`;

  if (setup.needsFolder && !existsSync(join(worktree.root, setup.folder)))
    return `${setup.title} loads no hooks in a worktree that has no ${setup.folder} folder. Run \`holdstrue init\` here.`;
  return undefined;
}

async function problemInCommand(worktree: Worktree, used: Settings): Promise<string | undefined> {
  for (const command of commandsIn(used)) {
    const problem = await problemInProbe("it did not start holdstrue", (env) => runCommand(command, worktree, env));
    if (problem)
      return `The hook in ${shown(used.path)} does not work: ${problem}. Install holdstrue, or run \`holdstrue init\` again.`;
  }
  return undefined;
}

/** Starts the registered server and sends it a hook, if hooks go that way. */
async function problemInServer({ root }: Worktree, setup: Setup, used: Settings): Promise<string | undefined> {
  if (routeOf(used.hooks) === "command") return undefined;

  const { server } = readRegistration(root, setup);
  const [program = "", ...args] = server?.scope ? wordsOf(server.entry) : [];
  const params = { name: HOOK_TOOL, arguments: { host: setup.name, payload: firstEvent(root) } };
  const request = `${JSON.stringify({ jsonrpc: "2.0", id: 1, method: "tools/call", params })}\n`;
  const send = async (env: NodeJS.ProcessEnv) => {
    await talkToHost(program, args, { cwd: root, env, drive: (child) => child.stdin.end(request) }).catch(
      () => undefined,
    );
    return undefined;
  };

  const problem = program === "" ? "it is not registered here" : await problemInProbe("it did not answer", send);
  return (
    problem && `The hooks in ${shown(used.path)} need the MCP server, and ${problem}. Run \`${initFor(used)}\` here.`
  );
}

/** Starts the host in the current folder, since what it loads depends on where it starts. */
async function problemInHost({ root }: Worktree, setup: Setup, used: Settings): Promise<string | undefined> {
  const { name, title } = setup;
  if (!findProgram(name))
    return `The hook works, but \`${name}\` is not on the PATH, so it is not proved that ${title} runs it.`;

  const silent = `${title} started without running our hook. Look in its settings for a mistake, or for a switch that turns hooks off.`;
  const startIn = (cwd: string) => problemInProbe(silent, (env) => setup.exercise(cwd, env));
  const problem = await startIn(process.cwd());
  if (problem !== silent || process.cwd() === root) return problem;

  const subfolder = `${title} does not run the hooks in ${shown(used.path)} when it is started in this folder. Start it in ${root}.`;
  return (await startIn(root)) ?? subfolder;
}

/** Runs something that should start our hook. Returns what went wrong, which is `silent` if the hook did not run. */
async function problemInProbe(
  silent: string,
  start: (env: NodeJS.ProcessEnv) => Promise<string | undefined>,
): Promise<string | undefined> {
  const { failure, reports = [silent] } = await probe(start);
  return failure ?? reports.find((report) => report !== "ok");
}

async function runCommand(command: string, { root }: Worktree, env: NodeJS.ProcessEnv): Promise<string | undefined> {
  const { succeeded } = await talkToHost("sh", ["-c", command], {
    cwd: root,
    env: { ...env, CLAUDE_PROJECT_DIR: root },
    drive: (child) => child.stdin.end(JSON.stringify(firstEvent(root))),
  });
  return succeeded ? undefined : `\`${command}\` failed`;
}

function firstEvent(cwd: string): object {
  return { hook_event_name: "SessionStart", session_id: "doctor", cwd, source: "startup" };
}
