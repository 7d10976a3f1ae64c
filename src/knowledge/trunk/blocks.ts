/** Protobuf, Thrift and Prisma: languages of named blocks that list their members. */
import type { ContractKind, Found } from "./declaration.ts";
import { inside, LEXER_RULES, type Masked, mask, piecesOf, type TextSpan } from "./scan.ts";

interface Language {
  readonly kind: ContractKind;
  readonly lexerRules: RegExp;
  /** Matches from a block's keyword to its brace. The groups are the keyword and the name. */
  readonly block: RegExp;
  /** By keyword, what such a block holds. */
  readonly members: Readonly<Record<string, Members>>;
}

interface Members {
  readonly what: string;
  readonly separators: string;
  /** Each group that matches is a name. */
  readonly pattern: RegExp;
}

const PROTOBUF_FIELDS = { what: "field", separators: ";}", pattern: /^(?!option\b)[^={]*[\s>](\w+)\s*=\s*\d/ };
const PROTOBUF: Language = {
  kind: "protobuf",
  lexerRules: LEXER_RULES.slashes,
  block: /\b(message|enum|service|oneof|extend)\s+([\w.]+)\s*\{/g,
  members: {
    message: PROTOBUF_FIELDS,
    oneof: PROTOBUF_FIELDS,
    extend: PROTOBUF_FIELDS,
    enum: { what: "value", separators: ";", pattern: /^(\w+)\s*=/ },
    service: { what: "operation", separators: ";}", pattern: /^rpc\s+(\w+)/ },
  },
};

// Commas between Thrift's members are optional, and also stand inside `map<a, b>`.
const THRIFT_FIELDS = {
  what: "field",
  separators: ";\n",
  pattern: /(?:^|,\s*)-?\d+\s*:\s*(?:(?:required|optional)\s+)?[\w.]+(?:\s*<[^:=]*>\s*|\s+)(?:\([^)]*\)\s*)?(\w+)/g,
};
const THRIFT: Language = {
  kind: "thrift",
  lexerRules: LEXER_RULES.both,
  block: /\b(struct|union|exception|enum|service)\s+(\w+)(?:\s+extends\s+[\w.]+)?\s*\{/g,
  members: {
    struct: THRIFT_FIELDS,
    union: THRIFT_FIELDS,
    exception: THRIFT_FIELDS,
    enum: { what: "value", separators: ",;\n", pattern: /^(\w+)/ },
    service: { what: "operation", separators: ",;\n", pattern: /^(?!throws\b)[^(]*?\b(\w+)\s*\(/ },
  },
};

const PRISMA_FIELDS = { what: "column", separators: "\n", pattern: /^(\w+)\s+\w(?:.*@map\((?:name:\s*)?"([^"]+)")?/ };
const PRISMA: Language = {
  kind: "database",
  lexerRules: LEXER_RULES.slashes,
  block: /\b(model|view|type|enum)\s+(\w+)\s*\{/g,
  members: {
    model: PRISMA_FIELDS,
    view: PRISMA_FIELDS,
    type: PRISMA_FIELDS,
    enum: { what: "value", separators: "\n", pattern: /^(\w+)/ },
  },
};

/** Each block's text is searched again for each block around it. */
const MAX_NESTING = 32;

export const readProtobuf = (text: string) => readBlocks(text, PROTOBUF);
export const readThrift = (text: string) => readBlocks(text, THRIFT);
export const readPrisma = (text: string) => readBlocks(text, PRISMA);

function readBlocks(text: string, { kind, lexerRules, block, members }: Language): Found[] {
  const masked = mask(text, lexerRules);
  const open: Found[] = [];

  return [...masked.shape.matchAll(block)].flatMap(({ 0: head, 1: what = "", 2: name = "", index: start }) => {
    while ((open.at(-1)?.end ?? Infinity) <= start) open.pop();
    if (open.length >= MAX_NESTING) return [];

    const body = inside(masked, start + head.length - 1);
    const found: Found = { kind, what, name, parent: open.at(-1)?.name, start, end: body.end + 1 };
    open.push(found);

    // The fields of a oneof are those of its message.
    const parent = what === "oneof" ? found.parent : name;
    const listed = members[what] ? membersIn(masked, body, members[what]) : [];
    return [found, ...listed.map((member) => ({ ...member, kind, parent }))];
  });
}

function membersIn(masked: Masked, body: TextSpan, { what, separators, pattern }: Members) {
  return piecesOf(masked, body, separators).flatMap(({ text, start, end }) => {
    const matches = pattern.global ? [...text.matchAll(pattern)] : [pattern.exec(text) ?? []];
    const names = new Set(matches.flatMap((match) => match.slice(1)).filter(Boolean));
    return [...names].map((name) => ({ what, name, start, end }));
  });
}
