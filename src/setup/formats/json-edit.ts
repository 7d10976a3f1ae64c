import type { Node } from "jsonc-parser";

/**
 * Insertions into JSON text, and their exact inverse. A formatting editor would also rewrite the lines around an
 * insertion, and then taking it out would not give back the user's own bytes.
 */

/** Adds a value to the end of an array, or with `key` a property to the end of an object. */
export function append(text: string, container: Node, value: unknown, key?: string): string {
  const eol = text.includes("\r\n") ? "\r\n" : "\n";
  const unit = /^[ \t]+(?=")/m.exec(text)?.[0] ?? "  ";
  const lineStart = text.lastIndexOf("\n", container.offset) + 1;
  const outer = /^[ \t]*/.exec(text.slice(lineStart))?.[0] ?? "";

  const json = (key === undefined ? "" : `${JSON.stringify(key)}: `) + JSON.stringify(value, null, unit);
  const item = `\n${json}`.replaceAll("\n", eol + outer + unit);
  const last = container.children?.at(-1);
  if (last) return splice(text, end(last), end(last), `,${item}`);
  return splice(text, container.offset + 1, end(container) - 1, item + eol + outer);
}

/** Takes an item out of its array, or a property out of its object. */
export function remove(text: string, node: Node): string {
  const container = node.parent;
  const siblings = container?.children ?? [];
  const previous = siblings[siblings.indexOf(node) - 1];
  const next = siblings[siblings.indexOf(node) + 1];
  if (previous) return splice(text, end(previous), end(node), "");
  if (next) return splice(text, node.offset, next.offset, "");
  return container ? splice(text, container.offset + 1, end(container) - 1, "") : text;
}

export function replace(text: string, node: Node, replacement: string): string {
  return splice(text, node.offset, end(node), replacement);
}

function end({ offset, length }: Node): number {
  return offset + length;
}

function splice(text: string, from: number, to: number, insertion: string): string {
  return text.slice(0, from) + insertion + text.slice(to);
}
