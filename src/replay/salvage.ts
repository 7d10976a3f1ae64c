import { visit } from "jsonc-parser";
import { parseJson } from "../hosts/payload.ts";
import { orUndefined } from "../text/errors.ts";

/** What a JSON text holds before it is cut or damaged. An item of a list is kept whole or not at all. */
export function salvage(text: string): unknown {
  let closers = "";
  let sound = { length: 0, closers };

  const complete = (offset: number, length: number) => {
    if (!closers.includes("]", 1)) sound = { length: offset + length, closers };
  };
  const open = (closer: string) => () => {
    closers = closer + closers;
  };
  const close = (offset: number) => {
    if (text[offset] !== closers[0]) stop();
    closers = closers.slice(1);
    complete(offset, 1);
  };

  const visitor = {
    onObjectBegin: open("}"),
    onArrayBegin: open("]"),
    onObjectEnd: close,
    onArrayEnd: close,
    onLiteralValue: (_: unknown, offset: number, length: number) => complete(offset, length),
    onError: stop,
  };
  orUndefined(() => visit(text, visitor, { disallowComments: true }));
  return parseJson(text.slice(0, sound.length) + sound.closers);
}

function stop(): never {
  throw new Error("not JSON from here on");
}
