/** A unified diff, file by file. */
import { parsePatch, type StructuredPatch, type StructuredPatchHunk } from "diff";
import { orUndefined } from "../text/errors.ts";
import { withControlsNamed } from "../text/plain.ts";

export interface FileDiff {
  readonly path: string;
  /** What has changed besides its lines. */
  readonly notes: readonly string[];
  readonly added: number;
  readonly removed: number;
  readonly hunks: readonly StructuredPatchHunk[];
  /** The text as it came, if it could not be taken apart. A person must still see it. */
  readonly raw?: string;
}

const MODES: Readonly<Record<string, string>> = {
  "100644": "not executable",
  "100755": "executable",
  "120000": "a symbolic link",
  "160000": "a submodule",
};

export function filesIn(diff: string): FileDiff[] {
  // Only a line feed ends a line, and each line of content starts with its sign.
  const parts = diff.split(/(?<=\n)(?=diff --git )/).filter((part) => part.trim() !== "");
  return parts.map((part) => {
    const [patch, ...others] = orUndefined(() => parsePatch(part)) ?? [];
    if (patch && others.length === 0) return fileOf(patch);

    const raw = withControlsNamed(part);
    return { path: raw.slice(0, raw.indexOf("\n")), notes: [], added: 0, removed: 0, hunks: [], raw };
  });
}

function fileOf(patch: StructuredPatch): FileDiff {
  const { isCreate, isDelete, isRename, isBinary, oldMode, newMode } = patch;
  const [before, after] = [patch.oldFileName, patch.newFileName].map((name = "") =>
    withControlsNamed(name.replace(/^[ab]\//, "")),
  );
  const lines = patch.hunks.flatMap((hunk) => hunk.lines);
  const isCrlf = lines.every((line) => line.endsWith("\r") || line.startsWith("\\"));
  const notes = [
    isCreate && "new",
    isDelete && "deleted",
    isRename && `renamed from ${before}`,
    isBinary && "binary",
    newMode && newMode !== (oldMode ?? "100644") && (MODES[newMode] ?? `mode ${newMode}`),
  ];
  return {
    path: (isDelete ? before : after) ?? "",
    notes: notes.flatMap((note) => note || []),
    added: lines.filter((line) => line.startsWith("+")).length,
    removed: lines.filter((line) => line.startsWith("-")).length,
    hunks: patch.hunks.map((hunk) => ({
      ...hunk,
      lines: hunk.lines.map((line) => withControlsNamed(isCrlf ? line.replace(/\r$/, "") : line)),
    })),
  };
}
