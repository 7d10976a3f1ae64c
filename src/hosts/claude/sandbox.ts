import { join } from "node:path";
import { readText } from "../../workspace/files.ts";
import { findWorktree, mainCheckout } from "../../workspace/repository.ts";
import { fieldsAt, isFields, parseJson } from "../payload.ts";

/** Whether the settings sandbox commands. No payload says, so a flag or managed settings go unseen. */
export function isSandboxed(project: string, home: string): boolean {
  const worktree = findWorktree(project);
  const folders = [project, ...(worktree ? [worktree.root, mainCheckout(worktree)] : [])];
  const files = [
    ...["settings.local.json", "settings.json"].flatMap((name) =>
      folders.map((folder) => join(folder, ".claude", name)),
    ),
    join(process.env.CLAUDE_CONFIG_DIR || join(home, ".claude"), "settings.json"),
  ];

  // The files are in order of precedence.
  for (const file of files) {
    const settings = parseJson(readText(file) ?? "");
    const { enabled } = isFields(settings) ? fieldsAt(settings, "sandbox") : {};
    if (typeof enabled === "boolean") return enabled;
  }
  return false;
}
