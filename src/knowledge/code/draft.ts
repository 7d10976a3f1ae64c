import type { Definition, Operation, Role, Term, Unit, Use } from "./unit.ts";

/** A term while its file is being read. A `name` is looked up at the end, when every scope is complete. */
export type TermDraft =
  | { readonly operation: Operation; readonly label: string | number; readonly operands: readonly TermDraft[] }
  | { readonly operation: "name"; readonly find: () => Binding };

export function term(operation: Operation, label: string | number = "", ...operands: TermDraft[]): TermDraft {
  return { operation, label, operands };
}

export const UNKNOWN = term("unknown");
export const FOREIGN = term("foreign");
export const NOTHING = term("either");

export const member = (owner: TermDraft, name: string) => term("member", name, owner);
export const instance = (type: TermDraft) => term("instance", "", type);
export const call = (callee: TermDraft) => term("call", "", callee);
export const list = (element: TermDraft) => term("list", "", element);
export const element = (collection: TermDraft) => term("element", "", collection);
export const either = (operands: readonly TermDraft[]): TermDraft => ({ operation: "either", label: "", operands });

export interface Binding {
  readonly values: TermDraft[];
  /** A parameter or a local variable. Only its value matters outside, so its uses are not kept. */
  readonly hidden: boolean;
}

export class LexicalScope {
  readonly bindings = new Map<string, Binding>();

  constructor(readonly outer?: LexicalScope) {}

  find(name: string, accept?: (binding: Binding) => boolean): Binding | undefined {
    const binding = this.bindings.get(name);
    return binding && (!accept || accept(binding)) ? binding : this.outer?.find(name, accept);
  }

  /** Adds a value that a local name may have. */
  hold(name: string, value: TermDraft): void {
    const binding = this.bindings.get(name);
    if (!binding) this.bindings.set(name, { values: [value], hidden: true });
    else if (binding.hidden) binding.values.push(value);
  }

  /** Makes a name stand for a definition or an import. */
  bind(name: string, target: TermDraft): void {
    const binding = this.bindings.get(name);
    if (!binding || binding.hidden) this.bindings.set(name, { values: [target], hidden: false });
    else if (!binding.values.includes(target)) binding.values.push(target);
  }
}

export const globalBinding = (name: string): Binding => ({ values: [term("global", name)], hidden: false });

export interface Defined extends Definition<TermDraft> {
  readonly index: number;
  readonly term: TermDraft;
}

/** Gathers a unit while a file is walked. */
export class UnitDraft {
  readonly exports = new Map<string, TermDraft>();
  readonly stars: string[] = [];
  readonly specifiers = new Set<string>();
  readonly #definitions: Defined[] = [];
  readonly #uses: { readonly target: TermDraft; readonly line: number; readonly role?: Role }[] = [];

  add(definition: Definition<TermDraft>): Defined {
    const index = this.#definitions.length;
    const defined = { ...definition, index, term: term("definition", index) };
    this.#definitions.push(defined);
    return defined;
  }

  parentOf({ parent }: Defined): Defined | undefined {
    return this.#definitions[parent];
  }

  use(target: TermDraft, line: number, role?: Role): TermDraft {
    this.#uses.push({ target, line, role });
    return target;
  }

  module(specifier: string, operation: "module" | "required" = "module"): TermDraft {
    this.specifiers.add(specifier);
    return term(operation, specifier);
  }

  finish(): Unit {
    const { terms, indexOf } = termTable();
    const optional = (draft: TermDraft | undefined) => draft && indexOf(draft);

    const uses = new Map<string, Use>();
    for (const { target, line, role } of this.#uses) {
      const binding = target.operation === "name" ? target.find() : undefined;
      for (const each of binding?.hidden ? [] : (binding?.values ?? [target])) {
        const index = indexOf(each);
        uses.set(`${index} ${line} ${role}`, role ? [index, line, role] : [index, line]);
      }
    }

    return {
      definitions: this.#definitions.map(({ index: _index, term: _term, value, means, bases, ...rest }) => ({
        ...rest,
        value: optional(value),
        means: optional(means),
        bases: optional(bases),
      })),
      exports: [...this.exports].map(([name, draft]) => [name, indexOf(draft)]),
      uses: [...uses.values()],
      terms,
      stars: this.stars,
      specifiers: [...this.specifiers],
    };
  }
}

/** Equal terms share one index. */
function termTable(): { terms: Term[]; indexOf: (draft: TermDraft) => number } {
  const terms: Term[] = [];
  const byText = new Map<string, number>();
  const known = new Map<TermDraft | Binding, number>();

  function intern(operation: Operation, label: string | number, operands: readonly TermDraft[]): number {
    const indexes = operands.map(indexOf);
    const [first] = indexes;
    if (operation === "either" && first !== undefined && indexes.every((index) => index === first)) return first;

    const text = `${operation} ${label} ${indexes.length === 1 ? first : indexes.join()}`;
    const index = byText.get(text) ?? terms.push([operation, label, ...indexes]) - 1;
    byText.set(text, index);
    return index;
  }

  function indexOf(draft: TermDraft): number {
    const subject = draft.operation === "name" ? draft.find() : draft;
    const found = known.get(subject);
    if (found !== undefined) return found;

    // As in `node = node.next`, a variable may be given a value that is made from itself.
    if ("values" in subject) known.set(subject, intern("unknown", "", []));
    const index =
      "values" in subject
        ? intern("either", "", subject.values)
        : intern(subject.operation, subject.label, subject.operands);
    known.set(subject, index);
    return index;
  }

  return { terms, indexOf };
}
