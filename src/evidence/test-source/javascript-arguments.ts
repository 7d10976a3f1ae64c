import { glance, spell, split, type Token } from "./scan.ts";

const CALL: Token = { kind: "group", text: "(", inside: [] };

interface Callback {
  readonly name?: Token;
  readonly parameters: readonly string[];
  readonly body: readonly Token[];
}

export interface Arguments {
  readonly title: readonly Token[];
  readonly options: ReadonlyMap<string, readonly Token[]>;
  readonly callback: Callback | undefined;
  /** What stands in place of a callback, such as the name of a function, as a call of it. */
  readonly rest: readonly Token[];
}

export function argumentsOf(list: readonly Token[]): Arguments {
  const parts = split(list, ",");
  const isObject = (part: readonly Token[]) => part.length === 1 && part[0]?.text === "{";
  const properties = split(parts.find(isObject)?.[0]?.inside ?? [], ",");
  const options = new Map(properties.map((each) => [spell(each.slice(0, 2))[0] ?? "", each.slice(2)]));

  const [first = [], ...others] = parts.filter((part) => !isObject(part));
  const method = properties.find((each) => /^(async)?fn[(:]/.test(glance(each)));
  if (first.length === 0)
    return { title: options.get("name") ?? [], options, callback: method && callbackOf(method), rest: [] };

  const alone = isFunction(first) ? callbackOf(first) : undefined;
  if (alone) return { title: alone.name ? [alone.name] : [], options, callback: alone, rest: [] };

  const written = others.find(isFunction);
  return {
    title: first,
    options,
    callback: written && callbackOf(written),
    rest: others[0] ? [...others[0], CALL] : [],
  };
}

export function isFunction(tokens: readonly Token[]): boolean {
  return tokens.some(({ text }) => text === "=>" || text === "function");
}

function callbackOf(tokens: readonly Token[]): Callback {
  const arrow = tokens.findIndex(({ text }) => text === "=>");
  const last = tokens.at(-1);
  const isBlock = last?.text === "{" && (arrow < 0 || arrow === tokens.length - 2);
  const head = arrow < 0 ? tokens.slice(0, -1) : tokens.slice(0, arrow);
  const afterKeyword = head.find((_, index) => head[index - 1]?.text === "function");

  return {
    name: afterKeyword?.kind === "word" ? afterKeyword : undefined,
    parameters: spell(head),
    body: isBlock ? last.inside : tokens.slice(arrow + 1),
  };
}
