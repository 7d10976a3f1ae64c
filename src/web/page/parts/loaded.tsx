import type { ReactNode } from "react";
import type { RequestError } from "../server.ts";
import { Notice, Ours } from "./text.tsx";

interface Props<Answer> {
  readonly query: { readonly data: Answer | undefined; readonly error: RequestError | null };
  children(answer: Answer): ReactNode;
}

/** A view that can no longer be made says why, above what it last was. That the server is away is said once, at the top. */
export function Loaded<Answer>({ query: { data, error }, children }: Props<Answer>) {
  return (
    <>
      {error && error.status !== 0 && (
        <Notice tone="bad">
          <Ours text={error.message} />
        </Notice>
      )}
      {data === undefined ? !error && <p className="loading">Loading…</p> : children(data)}
    </>
  );
}

export function More({ onClick, children = "Show more" }: { onClick(): void; children?: ReactNode }) {
  return (
    <button type="button" className="more" onClick={onClick}>
      {children}
    </button>
  );
}
