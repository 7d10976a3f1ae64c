import type { Range } from "../../basis/ranges.ts";

/** What one file says, with its own scopes resolved. It depends on no other file, so it can be kept by content hash. */
export interface Unit {
  /** The first is the file itself. */
  readonly definitions: readonly Definition[];
  readonly terms: readonly Term[];
  readonly uses: readonly Use[];
  /** What other files can import. `=` is the whole of a CommonJS module. */
  readonly exports: readonly (readonly [name: string, term: number])[];
  /** The modules all of whose names it takes in or hands on. */
  readonly stars: readonly string[];
  /** Every module that it may import. */
  readonly specifiers: readonly string[];
}

/** A `shape` is an object or an object type that has no name. */
export type DefinitionKind =
  | "file"
  | "namespace"
  | "class"
  | "struct"
  | "interface"
  | "enum"
  | "type"
  | "shape"
  | "function"
  | "variable"
  | "method"
  | "field";

/** `T` is how a term is given: as a draft while the file is read, and then as an index into `terms`. */
export interface Definition<T = number> {
  readonly name: string;
  readonly kind: DefinitionKind;
  readonly line: number;
  /** Overloads, accessors and merged declarations have several. */
  readonly spans: Range[];
  readonly parent: number;
  /** The name of the type of a method that is written outside it. */
  readonly receiver?: string;
  readonly static?: true;
  /** It is inside a function. */
  readonly local?: true;
  /** What its lines use counts as used by whatever is around it. */
  readonly inline?: true;
  /** The other names that a field has in a table or a message, by a tag or a mapping. */
  storedAs?: readonly string[];
  /** What it holds. */
  value?: T;
  /** What it stands for as a type. */
  means?: T;
  /** What it inherits from. */
  bases?: T;
}

/** A step in working out what an expression or a type stands for. The comments give the label, then the operands. */
export type Operation =
  | "definition" // its index
  | "global" // a name that the file does not bind
  | "module" // a specifier
  | "required" // a specifier, as CommonJS reads it
  | "member" // a name; its owner
  | "call" // the callee
  | "instance" // a type
  | "applied" // a generic type's name; the type, then its arguments
  | "base" // an instance, seen as what it inherits from
  | "function" // its result, then its parameters
  | "argument" // a position; the callee that expects a value there
  | "inferred" // the constraint of a parameter whose type each call takes from its argument
  | "list" // its element
  | "element" // a list or map
  | "tuple" // its items
  | "item" // a position; a tuple
  | "either" // the alternatives
  | "foreign" // something that is not defined in the repository
  | "unknown";

export type Term = readonly [operation: Operation, label: string | number, ...operands: number[]];

/** A `mention` is a link in a comment. */
export type Role = "write" | "import" | "type" | "mention";

export type Use = readonly [term: number, line: number, role?: Role];
