import { flawIn, hasTeamHooks } from "../../setup/host-settings.ts";
import type { HostPlan } from "../../setup/init/hooks.ts";
import type { ServerPlan } from "../../setup/init/server.ts";
import { entryFor, flawInServer, isUsersOwn } from "../../setup/registration.ts";
import { isOutside, isTracked, isUntracked, type Located } from "../../setup/tracking.ts";
import type { Worktree } from "../../workspace/repository.ts";
import { shown } from "../../workspace/user-files.ts";
import type { Report } from "../terminal/report.ts";

interface Outcome {
  readonly worktree: Worktree;
  readonly team: boolean;
  readonly hosts: readonly HostPlan[];
  readonly servers: readonly ServerPlan[];
  readonly config: string;
  /** The files to commit, or those of one person's trial. */
  readonly files: readonly Located[];
  /** What there is to say of the checks, and any mistake in the config. */
  readonly checks: Report;
  /** Why hosts that were found were not set up. */
  readonly passedOver: readonly string[];
}

export function reportInit({ worktree, team, hosts, servers, config, files, checks, passedOver }: Outcome): Report {
  const { problem } = checks;
  const fromGit = files.flatMap((file) => (team ? whyNotShared(file) : whyNotHidden(file)) ?? []);
  const warnings = [
    ...passedOver,
    ...fromGit,
    ...hosts.flatMap((plan) => whyNotInForce(worktree, plan, team) ?? []),
    ...(team ? [] : servers.flatMap((plan) => whyServerIsUnsound(plan, hosts) ?? [])),
  ];
  const names = files.map(({ path }) => shown(path));
  const forTeam = [
    "Commit these files to share them. For a teammate who lacks holdstrue the hooks do nothing, and the MCP server does not connect.",
    ...names.map((name) => `  ${name}`),
  ];
  const isTrial = hosts.some(({ shared }) => !shared) || servers.some(({ files }) => files.length > 0);
  const forOne = `This is for you alone${fromGit.length > 0 ? "" : ", and git sees none of it"}. \`holdstrue init --team\` shares it.`;

  return {
    data: {
      hosts: hosts.map(({ setup, target, shared, route, edits }) => ({
        name: setup.name,
        file: shown(target.path),
        shared,
        route,
        changed: edits.length > 0,
      })),
      servers: servers.map((plan) => ({
        host: plan.setup.name,
        file: shown(plan.registration.path),
        standing: plan.standing,
        changed: plan.changed,
        command: plan.standing === "manual" ? commandFor(plan) : undefined,
      })),
      config: shown(config),
      team,
      files: names,
      warnings,
      ...checks.data,
      problem,
    },
    lines: [
      ...hosts.flatMap(describeHost),
      ...servers.flatMap(describeServer),
      `Config: ${shown(config)}`,
      ...checks.lines,
      "",
      ...(team ? forTeam : isTrial ? [forOne] : []),
      ...warnings.map((warning) => `Warning: ${warning}`),
      "Run `holdstrue doctor` to see that the hooks fire.",
    ],
    problem,
  };
}

const SLOWER = "  Each starts a command, which is slower than going through the MCP server, but needs none.";

function describeHost({ setup, target, shared, route, edits }: HostPlan): string[] {
  const emptied = edits.map(({ settings }) => settings.path).filter((path) => path !== target.path);
  const state = edits.length > emptied.length ? "added to" : "already in";
  return [
    `${setup.title}: ${shared ? "shared hooks" : "hooks"} ${state} ${shown(target.path)}`,
    ...emptied.map((path) => `  Your own hooks are taken out of ${shown(path)}, so that none runs twice.`),
    ...(setup.resident && route === "command" ? [SLOWER] : []),
    ...setup.nextSteps.map((step) => `  ${step}`),
  ];
}

function describeServer(plan: ServerPlan): string[] {
  const { setup, registration, standing, changed } = plan;
  const file = shown(registration.path);
  if (standing === "theirs")
    return [`${setup.title}: ${file} has your own MCP server named holdstrue, which is left alone`];

  const obstacle = isUsersOwn(registration, setup) ? `${file} serves all your projects` : `git tracks ${file}`;
  if (standing === "manual")
    return [
      `${setup.title}: ${obstacle}, so the MCP server is not added. To add it to your own settings, run:`,
      `  ${commandFor(plan)}`,
    ];
  return [
    `${setup.title}: ${standing === "team" ? "shared " : ""}MCP server ${changed ? "added to" : "already in"} ${file}`,
  ];
}

function commandFor({ setup }: ServerPlan): string {
  return setup.server.addCommand(entryFor(setup, "personal"));
}

function whyServerIsUnsound(
  { setup, registration: { path, server } }: ServerPlan,
  hosts: readonly HostPlan[],
): string | undefined {
  const route = hosts.find((plan) => plan.setup === setup)?.route ?? "mcp";
  const flaw = server?.scope === "team" ? flawInServer(server, setup, route) : undefined;
  return flaw && `${shown(path)} ${flaw}. Run \`holdstrue init --team\` to mend it.`;
}

function whyNotHidden(file: Located): string | undefined {
  if (!isUntracked(file)) return undefined;
  return `git sees ${shown(file.path)}, because a .gitignore rule lets it in. Do not commit it.`;
}

function whyNotShared(file: Located): string | undefined {
  const name = shown(file.path);
  if (isOutside(file))
    return `a link takes ${name} out of the repository, so it cannot be committed. Replace the link.`;
  return isUntracked(file) || isTracked(file) ? undefined : `git ignores ${name}. Add it with \`git add -f\`.`;
}

function whyNotInForce(worktree: Worktree, { setup, target, shared }: HostPlan, team: boolean): string | undefined {
  const flaw = shared && !team ? flawIn(target, setup) : undefined;
  if (flaw) return `${shown(target.path)} ${flaw}. Run \`holdstrue init --team\` to mend it.`;

  const home = setup.home(worktree);
  if (!team || setup.loadsOwnFiles || hasTeamHooks(home, setup)) return undefined;
  return `${setup.title} loads this worktree's hooks from ${home}, so the shared ones run only once they are there.`;
}
