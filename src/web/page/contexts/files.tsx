import { useState } from "react";
import type { Range } from "../../../basis/ranges.ts";
import { counted } from "../../../text/numbers.ts";
import type { filesView, linesView } from "../../contexts.ts";
import { Loaded, More } from "../parts/loaded.tsx";
import { Badge, Section } from "../parts/text.tsx";
import { useLive } from "../server.ts";

type FilesView = ReturnType<typeof filesView>;

export function Files({ id }: { id: string }) {
  const [limit, setLimit] = useState(20);
  const query = useLive<FilesView>(`/contexts/${id}/files`, { limit });
  const { total = 0, stale = 0 } = query.data ?? {};
  return (
    <Section
      heading="What it has seen"
      aside={total > 0 && <span className="quiet">{`${counted(total, "file")}, ${stale} stale`}</span>}
    >
      <Loaded query={query}>
        {({ files }) => (
          <>
            {total === 0 && <p className="quiet">No file, in this epoch.</p>}
            {files.map((file) => (
              <File key={file.path} id={id} file={file} />
            ))}
            {total > files.length && <More onClick={() => setLimit(limit * 5)} />}
          </>
        )}
      </Loaded>
    </Section>
  );
}

function File({ id, file }: { id: string; file: FilesView["files"][number] }) {
  const { path, status, summary, length } = file;
  const [isOpen, setOpen] = useState(false);
  const share = (lines: number) => `${(100 * lines) / Math.max(1, length)}%`;
  return (
    <details className="file observed" onToggle={({ currentTarget }) => setOpen(currentTarget.open)}>
      <summary>
        <code>{path}</code>
        <Badge state={status} />
        <span className="strip" aria-hidden="true">
          {(["current", "stale"] as const).flatMap((kind) =>
            file[kind].map(({ from, to }) => (
              <i key={kind + from} className={kind} style={{ left: share(from - 1), width: share(to - from + 1) }} />
            )),
          )}
        </span>
        <small>{/^\d/.test(summary) ? `Lines ${summary} · ${length} in all` : summary}</small>
      </summary>
      {isOpen && <Lines id={id} path={path} />}
    </details>
  );
}

const has = (ranges: readonly Range[], line: number) => ranges.some(({ from, to }) => from <= line && line <= to);

/** How many lines are shown around those that it has seen. */
const MARGIN = 2;

function Lines({ id, path }: { id: string; path: string }) {
  const query = useLive<ReturnType<typeof linesView>>(`/contexts/${id}/lines`, { path });
  return (
    <Loaded query={query}>
      {({ lines, current, stale }) => {
        const near = [...current, ...stale].map(({ from, to }) => ({ from: from - MARGIN, to: to + MARGIN }));
        return (
          <ol className="lines">
            {lines.map((text, index) => {
              const number = index + 1;
              const kind = has(stale, number) ? "stale" : has(current, number) ? "seen" : "unseen-line";
              if (!has(near, number))
                return (
                  (number === 1 || has(near, number - 1)) && (
                    <li key={number} className="gap">
                      not seen
                    </li>
                  )
                );
              return (
                <li key={number} className={kind} title={kind === "unseen-line" ? "not seen" : kind}>
                  <span>{number}</span>
                  <code>{text ?? "(kept only as a hash)"}</code>
                </li>
              );
            })}
          </ol>
        );
      }}
    </Loaded>
  );
}
