import { type KeyboardEvent, type ReactNode, useEffect, useId, useRef } from "react";
import { useStillness } from "../stillness.ts";
import { Notice, Ours } from "./text.tsx";

interface Props {
  readonly heading: string;
  readonly children: ReactNode;
  onClose(): void;
  /** Makes it a form. */
  readonly submit?: {
    readonly label: string;
    readonly isBusy: boolean;
    readonly problem?: string;
    send(fields: FormData): void;
  };
}

/** The browser's own modal dialog, which keeps the focus inside and gives it back. */
export function Dialog({ heading, children, onClose, submit }: Props) {
  const dialog = useRef<HTMLDialogElement>(null);
  const id = useId();
  useStillness();
  useEffect(() => {
    const find = (selector: string) => dialog.current?.querySelector<HTMLElement>(selector);
    dialog.current?.showModal();
    // Never a button, which a stray Space would press.
    (find("textarea, input:checked") ?? find("input") ?? find("form"))?.focus();
  }, [dialog]);

  function onKeyDown(event: KeyboardEvent<HTMLFormElement>): void {
    const { key, ctrlKey, metaKey, repeat, target, currentTarget: form } = event;
    // The key that opened the dialog may still be down.
    if (key === "Enter" && repeat) event.preventDefault();
    if (key !== "Enter" || repeat || !(ctrlKey || metaKey || target === form)) return;

    event.preventDefault();
    form.requestSubmit();
  }

  return (
    <dialog ref={dialog} aria-labelledby={id} onClose={onClose}>
      <form
        tabIndex={-1}
        onKeyDown={onKeyDown}
        onSubmit={(event) => {
          event.preventDefault();
          if (!submit?.isBusy) submit?.send(new FormData(event.currentTarget));
        }}
      >
        <h2 id={id}>{heading}</h2>
        {children}
        {submit?.problem && (
          <Notice tone="bad">
            <Ours text={submit.problem} />
          </Notice>
        )}
        <div className="buttons">
          {submit && (
            <button type="submit" className="primary" aria-busy={submit.isBusy}>
              {submit.label}
            </button>
          )}
          <button type="button" onClick={() => dialog.current?.close()}>
            {submit ? "Cancel" : "Close"}
          </button>
        </div>
      </form>
    </dialog>
  );
}

export function textIn(fields: FormData, name: string): string {
  const value = fields.get(name);
  return typeof value === "string" ? value : "";
}
