import type { Scope } from "../../hosts/settings/hook-command.ts";
import type { SettingsApproval, Setup } from "../../hosts/settings/setup.ts";
import type { Worktree } from "../../workspace/repository.ts";
import { addApproval, hasApproval, removeApproval } from "../formats/approvals.ts";
import { type Empties, emptiesAlong } from "../formats/json-document.ts";
import { lacking, serverFormatOf } from "../formats/server-file.ts";
import { explain, loadedSettings, readSettings, type Settings } from "../host-settings.ts";
import { type Manifest, manifestKey, type ServerPart } from "../manifest.ts";
import { entryFor, ownerOf, type Registration, readRegistration, type ServerOwner } from "../registration.ts";
import { type CheckoutFile, isTracked } from "../tracking.ts";
import type { HostPlan } from "./hooks.ts";

interface ServerEdit {
  readonly path: string;
  /** The file's new text, with the changes to its hooks. */
  readonly text: string;
  /** All that this clone has put in it for the server. */
  readonly parts: readonly ServerPart[];
  readonly empties: Empties;
}

/** What `init` does about one host's MCP server. */
export interface ServerPlan {
  readonly setup: Setup;
  readonly registration: Registration;
  readonly owner: ServerOwner;
  readonly changed: boolean;
  /** The files to commit, or those of one person's trial. */
  readonly files: readonly CheckoutFile[];
  readonly edits: readonly ServerEdit[];
}

interface Planning {
  readonly worktree: Worktree;
  readonly hooks: HostPlan;
  readonly team: boolean;
  readonly manifest: Manifest;
}

/** Writes nothing. Throws if a file cannot be used. */
export function planServer(planning: Planning): ServerPlan {
  const { worktree, hooks, team } = planning;
  const { setup } = hooks;
  const registration = readRegistration(worktree.root, setup);
  if (registration.problem) throw new Error(registration.problem);

  const owner = ownerOf(registration, setup, team);
  // Only `--team` changes the team's server.
  const registers = owner === (team ? "team" : "personal");
  const entry = registers ? register(planning, registration) : [];

  // What a tracked file comes to hold under our name is for the person to approve.
  const approvals = setup.server.approvals.filter(({ of }) => registers || (owner === "manual" && of === "tools"));
  const target = approvals.length > 0 ? approvalSettings(planning) : undefined;
  const withdrawn = loadedSettings(worktree, setup)
    .filter(({ root, path }) => root === worktree.root && path !== target?.path)
    .flatMap((settings) => withdraw(planning, settings));

  return {
    setup,
    registration,
    owner,
    changed: entry.length > 0,
    files: [...(registers ? [registration] : []), ...(target ? [target] : [])],
    edits: [...entry, ...(target ? approve(planning, target, approvals) : []), ...withdrawn],
  };
}

function register(planning: Planning, registration: Registration): ServerEdit[] {
  const { hooks, team } = planning;
  const { path, server, text } = registration;
  const values = lacking(server?.entry ?? {}, entryFor(hooks.setup, team ? "team" : "personal"));
  if (Object.keys(values).length === 0) return [];

  const format = serverFormatOf(path);
  const written = explained(path, () => format.write(afterHooks(planning, registration), values));
  // To mend the team's server does not make it this clone's to take out.
  const parts: readonly ServerPart[] = server?.scope === "team" && !isGiven(planning, path) ? [] : ["entry"];
  return [{ path, text: written, parts, empties: format.empties(text) }];
}

/** Approvals go beside the hooks, unless those are the team's and the server is one person's. */
function approvalSettings({ worktree, hooks, team }: Planning): Settings | undefined {
  if (team || !hooks.shared) return hooks.target;
  return hooks.setup.personalFiles.map((file) => readSettings(worktree.root, file)).find((each) => !isTracked(each));
}

function approve(planning: Planning, settings: Settings, approvals: readonly SettingsApproval[]): ServerEdit[] {
  const { path, text } = settings;
  const missing = approvals.filter((approval) => !hasApproval(text, approval));
  if (missing.length === 0) return [];

  const lists = missing.map(({ list }) => list);
  return [
    {
      path,
      text: explained(path, () => missing.reduce(addApproval, afterHooks(planning, settings))),
      parts: [...new Set([...partsIn(planning, path), ...missing.map(({ of }) => of)])],
      empties: emptiesAlong(text, lists),
    },
  ];
}

/** Takes out one person's approvals where they repeat the team's, or would serve a server that is not ours. */
function withdraw(planning: Planning, settings: Settings): ServerEdit[] {
  const { worktree, hooks, manifest } = planning;
  const key = manifestKey(worktree, settings.path);
  const added = manifest.server[key];
  const approvals = hooks.setup.server.approvals.filter(({ of }) => added?.parts.includes(of));
  if (approvals.length === 0 || added?.scope === "team" || isTracked(settings)) return [];

  const text = approvals.reduce(
    (rest, approval) => removeApproval(rest, approval, manifest.empties[key] ?? {}),
    afterHooks(planning, settings),
  );
  return [{ path: settings.path, text, parts: [], empties: {} }];
}

function isGiven({ worktree, manifest }: Planning, path: string): boolean {
  return manifest.server[manifestKey(worktree, path)]?.scope === "team";
}

function partsIn({ worktree, manifest }: Planning, path: string): readonly ServerPart[] {
  return manifest.server[manifestKey(worktree, path)]?.parts ?? [];
}

function afterHooks({ hooks }: Planning, { path, text }: Registration): string {
  return hooks.edits.find(({ settings }) => settings.path === path)?.text ?? text;
}

function explained(path: string, edit: () => string): string {
  try {
    return edit();
  } catch (error) {
    throw new Error(explain(path, error));
  }
}

/** Notes in the manifest what `uninstall` is to take out. */
export function noteServer(worktree: Worktree, manifest: Manifest, plan: ServerPlan, scope: Scope): void {
  const own = manifestKey(worktree, plan.registration.path);
  if (manifest.server[own]?.scope !== plan.owner) delete manifest.server[own];

  for (const { path, parts, empties } of plan.edits) {
    const key = manifestKey(worktree, path);
    manifest.empties[key] = { ...manifest.empties[key], ...empties };
    if (parts.length > 0) manifest.server[key] = { scope, parts: [...parts] };
    else delete manifest.server[key];
  }
}
