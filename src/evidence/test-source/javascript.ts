import { type Arguments, argumentsOf } from "./javascript-arguments.ts";
import { javascriptLexerRules } from "./javascript-lexer.ts";
import { calledSkip } from "./javascript-skips.ts";
import { type Block, earlyReturn, Skip, skipWhen, strongest, type TestLanguage } from "./language.ts";
import { glance, spell, type Token } from "./scan.ts";

const TEST = /^[xf]?(it|test|specify)$/;
const SUITE = /^[xf]?(describe|suite|context)$/;
/** A project's own wrapper, such as `itOnLinux` or `browserTest`. */
const WRAPPER = /^(it|test)[A-Z]|[a-z](It|Test)$/;
const SKIPS = /^(skip|ignore|fails|failing|fail|fixme)$/;
const CURRIED = /^(each|for|prop|skipIf|todoIf|failingIf|runIf|if)$/;
const PLAIN = /^(only|todo|concurrent|sequential|serial|parallel|shuffle|describe|suite)$/;
/** Each level of subtests is part of the body of all those around it. */
const MAX_TEST_DEPTH = 3;

export const javascript: TestLanguage = {
  lexerRules: javascriptLexerRules,
  read: (tokens) => ({
    skip: calledSkip(tokens, []),
    children: blocksIn(tokens, { aliases: aliasesIn(tokens), depth: 0, looped: false }),
  }),
  assertion:
    /(^|\.)((assert|expect|verify|check)([A-Z_]\w*)?|should|fail)$|^(throw|ok|equal|(deep|strict|deepStrict)Equal)$|^t\.(is|not|true|false|truthy|falsy|ok|not[A-Z]\w*|same|like|type|has|match\w*|regex|error|snapshot|throws\w*|rejects|\w*[eE]qual|strictSame)$/,
};

/** What a callee such as `test.skip.each(table)` says of the block it declares. */
interface Callee {
  readonly kind: "test" | "suite";
  readonly skip: number;
  readonly focused: boolean;
  readonly table?: Token;
}

interface Scope {
  readonly aliases: ReadonlyMap<string, Callee>;
  /** How many tests stand around this place. */
  readonly depth: number;
  readonly looped: boolean;
}

function blocksIn(tokens: readonly Token[], scope: Scope, blocks: Block[] = []): Block[] {
  for (let index = 0; index < tokens.length; index++) {
    const root = rootAt(tokens, index, scope);
    const call = root && modified(root, tokens, index + 1);
    const block = call && declaration(call.callee, tokens[call.end], tokens[index]?.text ?? "", scope);

    if (block) {
      blocks.push(block);
      index = call.end;
    } else if (tokens[index]?.kind === "group") {
      const looped = scope.looped || /^(for(await)?\(|\.(forEach|map))$/.test(glance(tokens, index - 2, 2));
      blocksIn(tokens[index]?.inside ?? [], { ...scope, looped }, blocks);
    }
  }
  return blocks;
}

function rootAt(tokens: readonly Token[], index: number, scope: Scope): Callee | undefined {
  const token = tokens[index];
  const previous = tokens[index - 1]?.text;
  if (token?.text === "(" && tokens[index + 1]?.text === "(") return choice(token.inside);
  if (token?.kind !== "word" || previous === "function") return undefined;

  if (previous === ".")
    return /^(Deno|t|tap|QUnit|vitest)\.(test|it|describe)$/.test(glance(tokens, index - 2, 3))
      ? named(token.text)
      : undefined;
  return scope.aliases.get(token.text) ?? named(WRAPPER.test(token.text) ? "test" : token.text);
}

function named(word: string): Callee | undefined {
  if (!TEST.test(word) && !SUITE.test(word)) return undefined;
  return {
    kind: TEST.test(word) ? "test" : "suite",
    skip: word[0] === "x" ? Skip.always : Skip.never,
    focused: word[0] === "f",
  };
}

/** Reads `condition ? test : test.skip`. */
function choice(tokens: readonly Token[]): Callee | undefined {
  const mark = tokens.findLastIndex(({ text }) => text === "?");
  const callee = mark < 0 ? undefined : named(tokens[mark + 1]?.text ?? "");
  return callee && { ...callee, skip: Skip.sometimes, focused: false };
}

/** Names given to a callee at the top of the file, as in `const unix = test.skipIf(windows)`. */
function aliasesIn(tokens: readonly Token[]): Map<string, Callee> {
  const aliases = new Map<string, Callee>();
  tokens.forEach((token, index) => {
    if (token.text !== "const" || tokens[index + 2]?.text !== "=") return;

    const rest = tokens.slice(index + 3, index + 33);
    const end = rest.findIndex(({ text, indent }, at) => text === ";" || (at > 0 && indent === 0));
    const value = end < 0 ? rest : rest.slice(0, end);
    const root = named(value[0]?.text ?? "");
    const call = root && modified(root, value, 1);
    const callee = call && /^(\.extend.*)?$/.test(glance(value, call.end)) ? call.callee : choice(value);
    if (callee) aliases.set(tokens[index + 1]?.text ?? "", callee);
  });
  return aliases;
}

/** Applies the modifiers that follow a callee's first word, and says where they end. */
function modified(root: Callee, tokens: readonly Token[], start: number): { callee: Callee; end: number } {
  let callee = root;
  let end = start;

  while (tokens[end]?.text === ".") {
    const word = tokens[end + 1]?.text ?? "";
    if (!SKIPS.test(word) && !CURRIED.test(word) && !PLAIN.test(word)) break;

    end = afterTypeArguments(tokens, end + 2);
    const argument = CURRIED.test(word) ? tokens[end++] : undefined;
    callee = {
      kind: SUITE.test(word) ? "suite" : callee.kind,
      skip: strongest([callee.skip, modifierSkip(word, argument?.inside)]),
      focused: callee.focused || word === "only",
      table: /^(each|for|prop)$/.test(word) ? argument : callee.table,
    };
  }
  return { callee, end: afterTypeArguments(tokens, end) };
}

function afterTypeArguments(tokens: readonly Token[], start: number): number {
  if (tokens[start]?.text !== "<") return start;

  const ahead = tokens.slice(start, start + 40);
  return start + 1 + ahead.findIndex(({ text }, at) => text === ">" && /^["(]/.test(ahead[at + 1]?.text ?? ""));
}

function modifierSkip(word: string, condition: readonly Token[] | undefined): number {
  if (word === "todo") return Skip.todo;
  if (word === "runIf" || word === "if") return skipWhen(condition, false);
  if (word.endsWith("If")) return skipWhen(condition);
  return SKIPS.test(word) ? Skip.always : Skip.never;
}

function declaration(callee: Callee, list: Token | undefined, word: string, scope: Scope): Block | undefined {
  if (list?.text !== "(" || scope.depth >= MAX_TEST_DEPTH) return undefined;

  const { title, options, callback, rest } = argumentsOf(list.inside);
  const isLiteral = title.length === 1 && title[0]?.kind === "string";
  const isWrapper = WRAPPER.test(word) && !scope.aliases.has(word);
  const takesAnyBody = isLiteral && scope.depth === 0 && /^(x?it|x?test|describe)$/.test(word);
  if (title.length === 0 || (isWrapper && !isLiteral) || (!callback && !takesAnyBody)) return undefined;

  const name = isLiteral ? (title[0]?.text.slice(1, -1) ?? "") : spell(title).join("");
  const body = callback?.body ?? rest;
  const skip =
    !callback && rest.length === 0
      ? Skip.todo
      : strongest([callee.skip, optionSkip(options), calledSkip(body, callback?.parameters ?? []), earlyReturn(body)]);
  const focused = callee.focused || (options.has("only") && skipWhen(options.get("only")) === Skip.always);
  const looped = scope.looped || callee.table !== undefined;

  if (callee.kind === "suite") return { name, skip, focused, children: blocksIn(body, { ...scope, looped }) };

  const children = blocksIn(body, { ...scope, depth: scope.depth + 1 });
  const extras = callee.table ? [callee.table] : [];
  return { name, skip, focused, children, body, extras, parametrised: looped || !isLiteral || name.includes("${") };
}

function optionSkip(options: Arguments["options"]): number {
  const skips = ["skip", "ignore", "fails", "todo"].map((key) => {
    const value = options.get(key);
    if (value === undefined) return Skip.never;

    const skip = glance(value) === '""' ? Skip.always : skipWhen(value);
    return key === "todo" ? Math.min(skip, Skip.todo) : skip;
  });
  return strongest(skips);
}
