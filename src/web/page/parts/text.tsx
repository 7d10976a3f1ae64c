/** Small pieces of text. React makes every string a text node, so none is ever markup. */
import { type ReactNode, useSyncExternalStore } from "react";
import { ago } from "../../../text/time.ts";

export type Tone = "good" | "warn" | "bad" | "busy" | "odd" | "idle";

const TONES: Readonly<Record<Tone, string>> = {
  good: "done passed verified current live",
  warn: "waiting stale blocked",
  bad: "failed hold conflict timeout",
  busy: "running reuse",
  odd: "nudge temporary",
  idle: "",
};

export function toneOf(state: string): Tone {
  return (
    (["good", "warn", "bad", "busy", "odd"] as const).find((tone) => TONES[tone].split(" ").includes(state)) ?? "idle"
  );
}

export function Badge({ state }: { state: string }) {
  return <span className={`badge ${toneOf(state)} is-${state}`}>{state}</span>;
}

/** One of holdstrue's own sentences, whose commands stand between backticks. */
export function Ours({ text }: { text: string }) {
  return text.split("`").map((piece, index) => (index % 2 === 1 ? <code key={index}>{piece}</code> : piece));
}

const TICK_MS = 5000;

function onTick(listener: () => void): () => void {
  const timer = setInterval(listener, TICK_MS);
  return () => clearInterval(timer);
}

export function Ago({ time }: { time: string }) {
  useSyncExternalStore(onTick, () => Math.floor(Date.now() / TICK_MS));
  return (
    <time dateTime={time} title={new Date(time).toLocaleString()}>
      {ago(Date.parse(time))}
    </time>
  );
}

export function Clock({ time }: { time: string }) {
  const date = new Date(time);
  const isToday = date.toDateString() === new Date().toDateString();
  const day = isToday ? "" : `${date.toDateString().slice(4, 10)} `;
  return (
    <time dateTime={time} title={date.toString()}>
      {day + date.toTimeString().slice(0, isToday ? 8 : 5)}
    </time>
  );
}

export function Notice({ tone, children }: { tone: Tone; children: ReactNode }) {
  return (
    <div className={`notice ${tone}`} role={tone === "bad" ? "alert" : "status"}>
      {children}
    </div>
  );
}

export function Empty({ heading, level = 2, children }: { heading: string; level?: 1 | 2; children: ReactNode }) {
  const Heading = `h${level}` as const;
  return (
    <div className="empty">
      <Heading>{heading}</Heading>
      <p>{children}</p>
    </div>
  );
}

export function Section({ heading, aside, children }: { heading: string; aside?: ReactNode; children: ReactNode }) {
  return (
    <section className="section">
      <header>
        <h3>{heading}</h3>
        {aside}
      </header>
      {children}
    </section>
  );
}

export function Bullets({ items, none, mark = "" }: { items: readonly string[]; none?: string; mark?: string }) {
  if (items.length === 0) return <p className="quiet">{none}</p>;
  return (
    <ul className={`bullets ${mark}`}>
      {[...new Set(items)].map((item) => (
        <li key={item}>{item}</li>
      ))}
    </ul>
  );
}

export const listed = (items: readonly string[]) => items.length > 0 && <Bullets items={items} />;

/** Rows with no value are left out. */
export function Pairs({ rows }: { rows: Readonly<Record<string, ReactNode>> }) {
  return (
    <dl className="pairs">
      {Object.entries(rows).map(([name, value]) =>
        value ? (
          <div key={name}>
            <dt>{name}</dt>
            <dd>{value}</dd>
          </div>
        ) : null,
      )}
    </dl>
  );
}
