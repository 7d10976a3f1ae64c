import { type ReactNode, useState } from "react";
import { TAG } from "../../../text/plain.ts";
import { Badge, Clock, Section } from "../parts/text.tsx";
import type { CallsView } from "./contexts-page.tsx";
import { Timeline } from "./timeline.tsx";

interface Props {
  readonly view: CallsView;
  /** With no number, the latest calls. */
  onPage(last: number | undefined): void;
  /** What stands beside the list. */
  readonly children: ReactNode;
}

export function Calls({ view: { calls, total, window }, onPage, children }: Props) {
  const [isSifted, setSifted] = useState(false);
  const first = calls[0]?.step ?? 0;
  const last = calls.at(-1)?.step ?? 0;
  const shown = calls.filter(({ verdict, notice }) => !isSifted || verdict !== "allow" || notice).reverse();
  const pages = total > window && (
    <span className="buttons small">
      <span className="quiet">
        Calls {first.toLocaleString("en")}–{last.toLocaleString("en")} of {total.toLocaleString("en")}
      </span>
      <button type="button" disabled={first === 1} onClick={() => onPage(first - 1)}>
        Earlier
      </button>
      <button
        type="button"
        disabled={last === total}
        onClick={() => onPage(last + window < total ? last + window : undefined)}
      >
        Later
      </button>
    </span>
  );
  const sieve = (
    <label className="quiet">
      <input type="checkbox" checked={isSifted} onChange={({ target }) => setSifted(target.checked)} /> Only where
      holdstrue spoke
    </label>
  );

  return (
    <>
      {calls.length > 0 && (
        <Section heading="Timeline" aside={pages}>
          <Timeline calls={calls} />
        </Section>
      )}
      <div className="columns even">
        {children}
        <Section heading="Calls" aside={sieve}>
          {shown.length === 0 && (
            <p className="quiet">{calls.length > 0 ? "It allowed each of these in silence." : "None yet."}</p>
          )}
          <ol className="calls">
            {shown.map((call) => (
              <Call key={call.step} {...call} />
            ))}
          </ol>
        </Section>
      </div>
    </>
  );
}

function Call({ at, call, verdict, reason, notice, running, failed }: CallsView["calls"][number]) {
  return (
    <li>
      <Clock time={at} />
      <Badge state={verdict} />
      <div>
        <code>{call}</code> {(running || failed) && <span className="quiet">{running ? "running" : "failed"}</span>}
        {reason && <p className={verdict === "allow" ? "quiet" : undefined}>{reason}</p>}
        {notice && <p className="prose">Told: {notice.replace(`${TAG} `, "")}</p>}
      </div>
    </li>
  );
}
