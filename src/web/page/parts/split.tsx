/** A list beside the item that is chosen. A narrow screen has one or the other. */
import { type ReactNode, useEffect, useRef } from "react";
import { Link, useLocation } from "wouter";
import { takeFocus, useKeys } from "../keys.ts";
import { useIsWide } from "./width.ts";

interface Props {
  readonly name: string;
  /** An item's address is this, and its id. */
  readonly base: string;
  readonly ids: readonly string[];
  readonly chosen: string | undefined;
  readonly list: ReactNode;
  readonly children: ReactNode;
}

export function Split({ name, base, ids, chosen, list, children }: Props) {
  const [, navigate] = useLocation();
  const [first] = ids;
  const isWide = useIsWide();
  // The choice goes into the address, so that a list that changes never changes what is being read.
  useEffect(() => {
    if (chosen === undefined && first !== undefined && isWide) navigate(`${base}/${first}`, { replace: true });
  }, [base, chosen, first, isWide, navigate]);

  function move(by: number): void {
    const at = ids.indexOf(chosen ?? "");
    const next = at < 0 ? first : ids[at + by];
    if (next !== undefined) navigate(`${base}/${next}`);
  }
  useKeys({ j: () => move(1), k: () => move(-1) });

  return (
    <div className={`split ${chosen === undefined ? "shows-list" : "shows-item"}`}>
      <h1 className="unseen">{name}</h1>
      <div className="list">{list}</div>
      <div className="item" key={chosen} ref={takeFocus} tabIndex={-1}>
        <Link href={base} className="back">
          ← {name}
        </Link>
        {children}
      </div>
    </div>
  );
}

export function Row({ href, isChosen, children }: { href: string; isChosen: boolean; children: ReactNode }) {
  const row = useRef<HTMLLIElement>(null);
  useEffect(() => {
    if (isChosen) row.current?.scrollIntoView({ block: "nearest" });
  }, [isChosen]);

  return (
    <li ref={row}>
      <Link href={href} className="row" aria-current={isChosen ? "true" : undefined}>
        {children}
      </Link>
    </li>
  );
}

export function Group({ heading, count, children }: { heading: string; count: number; children: ReactNode }) {
  if (count === 0) return null;
  return (
    <section className="group">
      <h2>
        {heading} <span className="count">{count}</span>
      </h2>
      <ul>{children}</ul>
    </section>
  );
}
