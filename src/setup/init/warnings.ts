/** What `init` could not make as it should be, each in a line for a person. */

import type { Worktree } from "../../workspace/repository.ts";
import { isOutside, shown } from "../../workspace/user-files.ts";
import { flawIn, hasTeamHooks } from "../host-settings.ts";
import { flawInServer } from "../registration.ts";
import { type CheckoutFile, isTracked, isUntracked } from "../tracking.ts";
import type { HostPlan } from "./hooks.ts";
import type { Installed } from "./init.ts";
import type { ServerPlan } from "./server.ts";

export function warningsOf({ worktree, team, hosts, servers, files, passedOver }: Installed): string[] {
  const warnings = [
    ...passedOver,
    ...files.map(team ? whyNotShared : whyNotHidden),
    ...hosts.map((plan) => whyNotInForce(worktree, plan, team)),
    ...(team ? [] : servers.map((plan) => whyServerIsUnsound(plan, hosts))),
  ];
  return warnings.filter((warning) => warning !== undefined);
}

function whyNotHidden(file: CheckoutFile): string | undefined {
  if (!isUntracked(file)) return undefined;
  return `git sees ${shown(file.path)}, because a .gitignore rule lets it in. Do not commit it.`;
}

function whyNotShared(file: CheckoutFile): string | undefined {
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

function whyServerIsUnsound(
  { setup, registration: { path, server } }: ServerPlan,
  hosts: readonly HostPlan[],
): string | undefined {
  const route = hosts.find((plan) => plan.setup === setup)?.route ?? "mcp";
  const flaw = server?.scope === "team" ? flawInServer(server, setup, route) : undefined;
  return flaw && `${shown(path)} ${flaw}. Run \`holdstrue init --team\` to mend it.`;
}
