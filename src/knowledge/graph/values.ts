import type { CodeSymbol } from "./file.ts";
import type { Module } from "./modules.ts";

/** Something that a term may stand for. */
export type TermValue =
  | { readonly is: "symbol"; readonly symbol: CodeSymbol }
  | { readonly is: "instance"; readonly symbol: CodeSymbol }
  | { readonly is: "module"; readonly module: Module }
  | { readonly is: "list"; readonly element: Values }
  | { readonly is: "tuple"; readonly items: readonly Values[] }
  | {
      readonly is: "function";
      result(): Values;
      parameter(position: number): Values;
      infers?(position: number): boolean;
    }
  /** Not the repository's. */
  | { readonly is: "foreign" }
  | { readonly is: "unknown" }
  /** A member of something that is not known, so that it may be any member of its name. */
  | { readonly is: "missed" }
  /** From a module that cannot be found, so that it may be anything of its name. */
  | { readonly is: "lost" };

export type Values = readonly TermValue[];

export const FOREIGN: Values = [{ is: "foreign" }];
export const UNKNOWN: Values = [{ is: "unknown" }];
export const MISSED: Values = [{ is: "missed" }];
export const LOST: Values = [{ is: "lost" }];

export const symbolValue = (symbol: CodeSymbol): TermValue => ({ is: "symbol", symbol });
export const listOf = (element: Values): Values => [{ is: "list", element }];

export function symbolsIn(values: Values): CodeSymbol[] {
  return values.filter((value) => value.is === "symbol").map(({ symbol }) => symbol);
}

const MAX_ALTERNATIVES = 64;

export function distinct(values: Values): Values {
  if (values.length < 2) return values;

  const seen = { symbol: new Set<unknown>(), other: new Set<unknown>() };
  const kept = values.filter((value) => {
    const set = value.is === "symbol" ? seen.symbol : seen.other;
    const key = "symbol" in value ? value.symbol : value;
    return !set.has(key) && set.add(key);
  });
  return kept.length > MAX_ALTERNATIVES ? [...kept.slice(0, MAX_ALTERNATIVES), ...MISSED] : kept;
}

export function elementsOf(value: TermValue): Values {
  return value.is === "list" ? value.element : value.is === "tuple" ? value.items.flat() : UNKNOWN;
}

const functionOf = (result: Values, parameter: (position: number) => Values): Values => [
  { is: "function", result: () => result, parameter },
];

/** A promise stands for its result, which `then` hands to a callback. */
export function thenOf(result: Values): Values {
  return functionOf(UNKNOWN, (position) => (position === 0 ? functionOf(UNKNOWN, () => result) : UNKNOWN));
}

/** The methods of arrays, sets, maps and dictionaries that hand their elements on. Other names are keys. */
export function memberOfList(element: Values, name: string): Values {
  const callback = () => functionOf(UNKNOWN, () => element);
  if (/^(filter|sort|toSorted)$/.test(name)) return functionOf(listOf(element), callback);
  if (/^(slice|splice|concat|reverse|toReversed|values|copy)$/.test(name))
    return functionOf(listOf(element), () => UNKNOWN);
  if (/^(find|findLast)$/.test(name)) return functionOf(element, callback);
  if (/^(map|flatMap|forEach|some|every|findIndex)$/.test(name)) return functionOf(listOf(UNKNOWN), callback);
  if (/^(at|get|pop|shift|push|unshift|add|set|setdefault)$/.test(name)) return functionOf(element, () => element);
  if (/^(entries|items)$/.test(name))
    return functionOf(listOf([{ is: "tuple", items: [UNKNOWN, element] }]), () => UNKNOWN);
  if (name === "reduce") return functionOf(UNKNOWN, () => functionOf(UNKNOWN, (at) => (at === 1 ? element : UNKNOWN)));
  return element;
}

const AS_ITS_ARGUMENT =
  /^(Promise|PromiseLike|Awaited|Partial|Readonly|Required|NonNullable|Pick|Omit|Exclude|Extract|InstanceType|Optional|Annotated|Final|ClassVar|Awaitable|Mapped|[Tt]ype)$/;
const AS_A_LIST =
  /^((Readonly|Weak)?(Array|Set|Map)|ArrayLike|Record|(Async)?Itera(ble|tor)|IterableIterator|(Mutable)?(Sequence|Mapping)|Collection|[Ll]ist|set|frozenset|([Dd]efault|Ordered)?[Dd]ict|[Dd]eque)$/;

/** What one of the languages' own generic types makes of its arguments. */
export function applyBuiltIn(name: string, given: readonly Values[]): Values {
  if (AS_ITS_ARGUMENT.test(name)) return given[0] ?? UNKNOWN;
  if (AS_A_LIST.test(name)) return listOf(given.at(-1) ?? UNKNOWN);
  if (/^[Tt]uple$/.test(name)) return [{ is: "tuple", items: given }];
  if (/^(FC|FunctionComponent|ComponentType)$/.test(name)) return functionOf(UNKNOWN, () => given[0] ?? UNKNOWN);
  if (name === "ReturnType")
    return given.flat().flatMap((value) => (value.is === "function" ? value.result() : UNKNOWN));
  return name === "Union" ? given.flat() : UNKNOWN;
}
