import { useMemo, useState } from "react";
import { type ChangeData, Decoration, Diff, Hunk, type HunkData, markEdits, tokenize } from "react-diff-view";
import type { FileDiff } from "../../diff.ts";

/** Files are unfolded until they come to this many lines. */
const UNFOLDED_LINES = 800;

const lengthOf = ({ hunks }: FileDiff) => hunks.reduce((sum, { lines }) => sum + lines.length, 0);

export function Diffs({ files }: { files: readonly FileDiff[] }) {
  let room = UNFOLDED_LINES;
  return files.map((file) => {
    const fits = lengthOf(file) <= room;
    if (fits) room -= lengthOf(file);
    return <File key={`${file.path} ${file.notes}`} file={file} startsOpen={fits} />;
  });
}

export function Tally({ files }: { files: readonly FileDiff[] }) {
  const sum = (key: "added" | "removed") => files.reduce((total, file) => total + file[key], 0);
  return (
    <span className="tally">
      <span className="good">+{sum("added")}</span> <span className="bad">−{sum("removed")}</span>
    </span>
  );
}

function File({ file, startsOpen }: { file: FileDiff; startsOpen: boolean }) {
  const [isOpen, setOpen] = useState(startsOpen);
  return (
    <details className="file" open={isOpen} onToggle={({ currentTarget }) => setOpen(currentTarget.open)}>
      <summary>
        <code>{file.path}</code>
        <span className="quiet">{file.notes.join(", ")}</span>
        <Tally files={[file]} />
      </summary>
      {isOpen && (file.raw ? <pre>{file.raw}</pre> : <Lines file={file} />)}
    </details>
  );
}

function Lines({ file }: { file: FileDiff }) {
  const hunks = useMemo(() => file.hunks.map(hunkOf), [file]);
  const isSmall = lengthOf(file) <= UNFOLDED_LINES;
  const tokens = useMemo(
    () => (isSmall ? tokenize(hunks, { enhancers: [markEdits(hunks, { type: "block" })] }) : undefined),
    [hunks, isSmall],
  );
  return (
    <Diff viewType="unified" diffType="modify" hunks={hunks} tokens={tokens}>
      {(all) =>
        all.flatMap((hunk) => [
          <Decoration key={`at ${hunk.content}`}>{hunk.content}</Decoration>,
          <Hunk key={hunk.content} hunk={hunk} />,
        ])
      }
    </Diff>
  );
}

function hunkOf({ lines, ...place }: FileDiff["hunks"][number]): HunkData {
  const { oldStart, oldLines, newStart, newLines } = place;
  let before = oldStart;
  let after = newStart;
  const changes = lines.flatMap((line, index): ChangeData | [] => {
    const content = line.slice(1) + (lines[index + 1]?.startsWith("\\") ? " ⊘ no newline" : "");
    if (line.startsWith("\\")) return [];
    if (line.startsWith("+")) return { type: "insert", isInsert: true, lineNumber: after++, content };
    if (line.startsWith("-")) return { type: "delete", isDelete: true, lineNumber: before++, content };
    return { type: "normal", isNormal: true, oldLineNumber: before++, newLineNumber: after++, content };
  });
  return { ...place, changes, content: `@@ −${oldStart},${oldLines} +${newStart},${newLines} @@` };
}
