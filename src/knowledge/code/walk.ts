import { type Defined, either, globalBinding, LexicalScope, type TermDraft, UNKNOWN, UnitDraft } from "./draft.ts";
import type { Syntax } from "./syntax.ts";
import type { DefinitionKind, Role } from "./unit.ts";

/** Reads one type of node, and says what it stands for. `expected` is the type that its place asks for. */
// biome-ignore lint/suspicious/noConfusingVoidType: a rule for a statement returns nothing
export type SyntaxRule = (node: Syntax, walk: Walk, expected?: TermDraft) => TermDraft | void;
export type Rules = Readonly<Record<string, SyntaxRule>>;

/** Where in a file a walk is. */
interface Position {
  readonly scope: LexicalScope;
  /** The scope of the nearest function, or of the file. */
  readonly hoisted: LexicalScope;
  readonly parent: Defined;
  /** Set inside a function: what it is declared to return, and what it has been seen to. */
  readonly result?: { readonly expected?: TermDraft; readonly found: TermDraft[] };
}

interface Shared {
  readonly unit: UnitDraft;
  readonly rules: ReadonlyMap<string, SyntaxRule>;
  /** The definitions made in each scope or type, by name. */
  readonly defined: Map<LexicalScope | Defined, Map<string, Defined>>;
}

interface Defining {
  /** The node that it takes up. */
  readonly span: Syntax;
  readonly inline?: boolean;
  readonly receiver?: string;
  readonly isStatic?: boolean;
}

export class Walk {
  private constructor(
    private readonly shared: Shared,
    readonly at: Position,
  ) {}

  static start(root: Syntax, rules: ReadonlyMap<string, SyntaxRule>, name = ""): Walk {
    const unit = new UnitDraft();
    const scope = new LexicalScope();
    const parent = unit.add({ name, kind: "file", line: 1, spans: [{ from: 1, to: root.endLine }], parent: -1 });
    return new Walk({ unit, rules, defined: new Map() }, { scope, hoisted: scope, parent });
  }

  get unit(): UnitDraft {
    return this.shared.unit;
  }

  get scope(): LexicalScope {
    return this.at.scope;
  }

  /** Whether a variable declared here can be reached from outside its block. */
  get isOutermost(): boolean {
    return this.at.scope === this.at.hoisted && !this.at.result;
  }

  with(changes: Partial<Position>): Walk {
    return new Walk(this.shared, { ...this.at, ...changes });
  }

  inBlock(parent = this.at.parent): Walk {
    return this.with({ scope: new LexicalScope(this.scope), parent });
  }

  inFunction(expected?: TermDraft): Walk {
    const scope = new LexicalScope(this.scope);
    return this.with({ scope, hoisted: scope, result: { expected, found: [] } });
  }

  visit(node: Syntax | undefined, expected?: TermDraft): TermDraft {
    if (!node) return UNKNOWN;

    const rule = this.shared.rules.get(node.type);
    return (rule ? rule(node, this, expected) : this.visitChildren(node)) ?? UNKNOWN;
  }

  visitChildren(node: Syntax | undefined): void {
    for (const child of node?.children ?? []) this.visit(child);
  }

  name(name: string): TermDraft {
    return { operation: "name", find: () => this.scope.find(name) ?? globalBinding(name) };
  }

  use(target: TermDraft, node: Syntax, role?: Role): TermDraft {
    return this.unit.use(target, node.line, role);
  }

  /** Defines a name in the present scope. */
  declare(name: Syntax, kind: DefinitionKind, defining: Defining): Defined {
    const place = kind === "method" || kind === "field" ? this.at.parent : this.scope;
    const defined = this.#define(place, name.text, name, kind, defining);
    this.scope.bind(name.text, defined.term);
    return defined;
  }

  /** Defines what no scope has a name for: a member of the present parent, or an export. */
  define(name: string, node: Syntax, kind: DefinitionKind, defining: Defining): Defined {
    return this.#define(this.at.parent, name, node, kind, defining);
  }

  shape(node: Syntax): Defined {
    return this.#add("", node, "shape", { span: node, inline: true });
  }

  /** A name that is defined again in the same place is the same thing. */
  #define(
    place: LexicalScope | Defined,
    name: string,
    node: Syntax,
    kind: DefinitionKind,
    defining: Defining,
  ): Defined {
    const siblings = this.shared.defined.get(place) ?? new Map<string, Defined>();
    this.shared.defined.set(place, siblings);

    const key = `${defining.receiver} ${defining.isStatic === true} ${name}`;
    const earlier = siblings.get(key);
    earlier?.spans.push({ from: defining.span.line, to: defining.span.endLine });
    if (earlier) this.use(earlier.term, node, "write");

    const defined = earlier ?? this.#add(name, node, kind, defining);
    siblings.set(key, defined);
    return defined;
  }

  #add(name: string, node: Syntax, kind: DefinitionKind, { span, inline, receiver, isStatic }: Defining): Defined {
    const { parent, result } = this.at;
    return this.unit.add({
      name,
      kind,
      line: node.line,
      spans: [{ from: span.line, to: span.endLine }],
      parent: parent.index,
      receiver,
      static: isStatic || undefined,
      local: result ? true : undefined,
      inline: inline || result || parent.kind === "shape" ? true : undefined,
    });
  }
}

/** Adds to what a definition may hold. */
export function give(defined: Defined, value: TermDraft): void {
  defined.value = defined.value ? either([defined.value, value]) : value;
}

/** The same rule for several types of node, which are given with spaces between. */
export function forEach(types: string, rule: SyntaxRule): Rules {
  return Object.fromEntries(types.split(" ").map((type) => [type, rule]));
}

export function ruleTable(...groups: Rules[]): ReadonlyMap<string, SyntaxRule> {
  return new Map(groups.flatMap((group) => Object.entries(group)));
}

/** What is between the quotes of a string. */
export function unquoted(node: Syntax): string {
  return node.text.replace(/^[A-Za-z]{0,2}(["'`])(.*)\1$/s, "$2");
}
