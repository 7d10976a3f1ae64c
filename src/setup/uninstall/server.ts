import type { Setup } from "../../hosts/settings/setup.ts";
import { mainCheckout, type Worktree } from "../../workspace/repository.ts";
import { removeApproval } from "../formats/approvals.ts";
import { serverFormatOf } from "../formats/server-file.ts";
import { loadedSettings } from "../host-settings.ts";
import { type Manifest, manifestKey } from "../manifest.ts";
import { type Registration, readRegistration } from "../registration.ts";
import { isTracked } from "../tracking.ts";

/** What `uninstall` does with a file that has something of the MCP server's: its new text, or why it stays. */
export type Removal = { readonly path: string } & ({ readonly rest: string } | { readonly keptBecause: string });

/** Writes nothing. Throws if a file that may have our server cannot be read. */
export function planServerRemoval(worktree: Worktree, manifest: Manifest, setup: Setup): Removal[] {
  const roots = new Set([worktree.root, mainCheckout(worktree), setup.home(worktree)]);
  return [
    ...[...roots].flatMap((root) => removeEntry(worktree, manifest, readRegistration(root, setup))),
    ...removeApprovals(worktree, manifest, setup),
  ];
}

/** A personal entry in a file that git does not track can only be from this clone, even if the manifest is lost. */
function removeEntry(worktree: Worktree, manifest: Manifest, registration: Registration): Removal[] {
  const { root, path, text, server, problem } = registration;
  if (problem && text.includes("holdstrue")) throw new Error(problem);
  if (!server) return [];

  const key = manifestKey(worktree, path);
  const added = manifest.server[key];
  if (!server.scope) return added ? [{ path, keptBecause: "whose holdstrue server you have edited" }] : [];

  const isFromHere =
    server.scope === "team" ? root === worktree.root && added?.scope === "team" : !isTracked(registration);
  if (isFromHere) return [{ path, rest: serverFormatOf(path).remove(text, manifest.empties[key] ?? {}) }];
  return root === worktree.root ? [{ path, keptBecause: "which is the team's" }] : [];
}

/** An approval looks the same whoever wrote it, so only the manifest can tell that it is ours. */
function removeApprovals(worktree: Worktree, manifest: Manifest, setup: Setup): Removal[] {
  return loadedSettings(worktree, setup).flatMap((settings) => {
    const { path, text, problem } = settings;
    const key = manifestKey(worktree, path);
    const added = manifest.server[key];
    if (!added || problem || (added.scope === "personal" && isTracked(settings))) return [];

    const rest = setup.server.approvals
      .filter(({ of }) => added.parts.includes(of))
      .reduce((each, approval) => removeApproval(each, approval, manifest.empties[key] ?? {}), text);
    return rest === text ? [] : [{ path, rest }];
  });
}
