import type { Found } from "./declaration.ts";
import { inside, LEXER_RULES, type Masked, mask, type Piece, piecesOf } from "./scan.ts";

const WORD = String.raw`(?:"[^"\n]+"|\x60[^\x60\n]+\x60|\[[^\]\n]+\]|[\p{L}_][\p{L}\p{N}_$]*)`;
/** A temporary table is no part of a schema, unless it is a global one. */
const MODIFIER =
  String.raw`or\s+(?:replace|alter|refresh)|global\s+temporary|unlogged|virtual|external|foreign|materialized|` +
  "transient|hybrid|iceberg|dynamic|streaming|secure|multiset|set|column|cached|memory";
const STATEMENT = new RegExp(
  String.raw`\b(create|alter)\s+(?:(?:${MODIFIER})\s+)*` +
    String.raw`(table|view|type)\s+(?:if\s+(?:not\s+)?exists\s+)?(?:only\s+)?(?:${WORD}\s*\.\s*)*(${WORD})` +
    String.raw`(?:\s+on\s+cluster\s+(?:'[^'\n]*'|${WORD}))?`,
  "giu",
);
/** Scripts for some databases end a statement with nothing but the start of the next. */
const STATEMENT_END =
  /;|\n[ \t]*(?:go[ \t]*\n|(?:create|alter|drop)\s+(?:table|view|(?:unique\s+)?index)\b|insert\s)|$/gi;

/** Teradata lists options between the name and the columns. */
const BEFORE_COLUMNS = /^\s*(?:,[\w\s,=]*)?\(/;

const COLUMN = new RegExp(`^${WORD}`, "u");
const CONSTRAINT =
  /^(?:(?:constraint|unique|like|default)\b|(?:primary|foreign)\s+key\b|check\s*\(|exclude\s+using\b|period\s+for\b|(?:fulltext|spatial)\b|(?:key|index)\b[^(]*\(\s*[^\d\s])/i;
const CHANGE = /^(add|alter|modify|change|rename|drop)\b\s*(column\s+)?(?:if\s+(?:not\s+)?exists\s+)?/i;
const NO_COLUMN = /^(?:to|as|index|key|partition|check)\b/i;
const TWO_NAMES = new RegExp(String.raw`^${WORD}\s+(?:to\s+)?(${WORD})`, "iu");

/** Tables with their columns, views and types, as statements create or alter them. */
export function readSql(text: string): Found[] {
  const masked = mask(text, LEXER_RULES.sql);
  const statements = [...masked.code.matchAll(STATEMENT)].filter(({ index }) => masked.shape[index] !== " ");

  return statements.flatMap(({ 0: head, 1: verb = "", 2: object = "", 3: written = "", index: start }): Found[] => {
    const what = object.toLowerCase();
    const name = unquoted(written);
    const after = start + head.length;
    STATEMENT_END.lastIndex = after;
    const end = STATEMENT_END.exec(masked.shape)?.index ?? text.length;

    const read = verb.toLowerCase() === "create" ? createdColumns : alteredColumns;
    const columns = what === "table" ? read(masked, after, end) : [];
    return [
      { kind: "database", what, name, start, end: start + masked.code.slice(start, end).trimEnd().length },
      ...columns.map(
        ({ text, start, end }): Found => ({ kind: "database", what: "column", name: text, parent: name, start, end }),
      ),
    ];
  });
}

function createdColumns(masked: Masked, start: number, end: number): Piece[] {
  const head = BEFORE_COLUMNS.exec(masked.shape.slice(start, end))?.[0];
  return head ? piecesOf(masked, inside(masked, start + head.length - 1, end), ",").flatMap(columnIn) : [];
}

function alteredColumns(masked: Masked, start: number, end: number): Piece[] {
  let isAdding = false;
  return piecesOf(masked, { start, end }, ",").flatMap((action) => {
    const [head, verb = "", saysColumn] = CHANGE.exec(action.text) ?? [];
    // `ADD a int, b int` adds both.
    if (head === undefined) return isAdding && !/^\w+\s*=|^(set|owner)\b/i.test(action.text) ? columnIn(action) : [];

    isAdding = verb.toLowerCase() === "add";
    const rest = { ...action, text: action.text.slice(head.length) };
    if (rest.text.startsWith("(")) return createdColumns(masked, action.start + head.length, action.end);
    if (!saysColumn && NO_COLUMN.test(rest.text)) return [];

    const [column] = columnIn(rest);
    const renamed = /^(rename|change)$/i.test(verb) ? unquoted(TWO_NAMES.exec(rest.text)?.[1] ?? "") : "";
    if (!column) return [];
    return renamed === "" || renamed === column.text ? [column] : [column, { ...column, text: renamed }];
  });
}

/** The piece with the column's name for its text. */
function columnIn(piece: Piece): Piece[] {
  const name = CONSTRAINT.test(piece.text) ? undefined : COLUMN.exec(piece.text)?.[0];
  return name === undefined ? [] : [{ ...piece, text: unquoted(name) }];
}

const unquoted = (name: string) => name.replace(/^["`[]|["`\]]$/g, "").trim();
