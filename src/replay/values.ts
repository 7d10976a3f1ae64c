import { parseJson } from "../hosts/payload.ts";
import { orUndefined } from "../text/errors.ts";
import { salvage } from "./salvage.ts";

/** Of one line or document, which has to be in memory whole. */
const MAX_CHARACTERS = 128 * 1024 * 1024;

/** Turns the pieces of a text into JSON objects and lists, be they one a line or spread over many. */
export interface Splitter {
  take(piece: string): unknown[];
  end(): unknown[];
  /** What can be made of the first `length` characters of the value that is not yet complete. */
  preview(length: number): unknown;
}

export function createSplitter(skip: () => void): Splitter {
  let layout: "unknown" | "lines" | "spread" = "unknown";
  let line = "";
  let oversize = false;
  /** The lines of a spread value so far. While the layout is unknown, a first line that may open one. */
  let held = "";
  let indented = false;

  const parse = (text: string): unknown[] => {
    const value = containerIn(text);
    if (value === undefined) skip();
    return value === undefined ? [] : [value];
  };

  const release = (): unknown[] => {
    const text = held;
    held = "";
    const [value = salvage(text)] = parse(text);
    return typeof value === "object" && value !== null ? [value] : [];
  };

  const takeSpread = (text: string, trimmed: string): unknown[] => {
    if (held === "" && !/^[[{]/.test(trimmed)) return parse(trimmed);

    held += `${trimmed}\n`;
    return indented && /^[}\]]\s*$/.test(text) ? release() : [];
  };

  const takeFirst = (trimmed: string): unknown[] => {
    const value = containerIn(trimmed);
    if (value !== undefined) {
      layout = "lines";
      return [value];
    }

    if (/^(\{|\[\s*($|[[{]))/.test(trimmed)) held = `${trimmed}\n`;
    else skip();
    return [];
  };

  /** Tells the opening of a spread value from a damaged first row. */
  const takeSecond = (text: string, trimmed: string): unknown[] => {
    const isRow = text.startsWith("{") && held.startsWith("{");
    layout = isRow ? "lines" : "spread";
    indented = /^\s/.test(text);
    if (!isRow) return takeSpread(text, trimmed);

    held = "";
    skip();
    return parse(trimmed);
  };

  const endLine = (): unknown[] => {
    const [text, dropped] = [line, oversize];
    line = "";
    oversize = false;
    if (dropped) skip();

    // This also takes off a BOM.
    const trimmed = text.trim();
    if (trimmed === "") return [];
    if (layout === "lines") return parse(trimmed);
    if (layout === "spread") return takeSpread(text, trimmed);
    return held === "" ? takeFirst(trimmed) : takeSecond(text, trimmed);
  };

  const extend = (text: string): void => {
    if (!oversize) line += text;
    if (held.length + line.length <= MAX_CHARACTERS) return;
    if (layout !== "lines") throw new Error(`it is one JSON document of over ${MAX_CHARACTERS / 2 ** 20} MB`);

    line = "";
    oversize = true;
  };

  return {
    take: (piece) =>
      piece
        .replaceAll("\r", "\n")
        .split("\n")
        .flatMap((part, index) => {
          const values = index > 0 ? endLine() : [];
          extend(part);
          return values;
        }),
    end: () => [...endLine(), ...(held === "" ? [] : release())],
    preview: (length) => salvage((held + line).slice(0, length).trimStart()),
  };
}

function containerIn(text: string): unknown {
  return /^[[{]/.test(text) ? (parseJson(text) ?? parsePythonJson(text)) : undefined;
}

/** Python writes NaN and Infinity, which JSON does not have. */
function parsePythonJson(text: string): unknown {
  if (!/NaN|Infinity/.test(text)) return undefined;

  const tokens = /("[^"\\]*(?:\\.[^"\\]*)*(?:"|\\?$))|NaN|-?Infinity/gs;
  return orUndefined(() => parseJson(text.replace(tokens, (_, quoted = "null") => quoted)));
}
