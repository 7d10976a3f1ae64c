import { type Block, earlyReturn, Skip, skipWhen, strongest, type TestLanguage } from "./language.ts";
import { endOf, glance, MAX_DEPTH, someToken, split, type Token } from "./scan.ts";

const COMMENT = /#[^\n]*|\\\r?\n/y;
const STRING = /[rbuft]{0,2}(?:("""|''')(?:\\.|[^\\])*?(?:\1|\\?$)|"(?:\\.|[^"\\\n])*"?|'(?:\\.|[^'\\\n])*'?)/isy;

const SET_UP = /^(setUp|asyncSetUp|setUpClass|setUpModule|setup(_method|_class|_module|_function)?)$/;
const SKIP_CALL = /^(pytest\.(skip|xfail)|self\.skipTest|raise(unittest\.)?SkipTest)\b/;
/** A class that tests in other files may inherit from. */
const SHARED_CLASS = /mixin|base|common|shared|abstract/i;

export const python: TestLanguage = {
  lexerRules: () => ({
    comment: (text, at) => endOf(COMMENT, text, at),
    string: (text, at) => endOf(STRING, text, at),
  }),
  read(tokens) {
    const statements = statementsOf(tokens);
    const module = { bases: basesIn(statements), marks: namedMarks(statements) };
    return { skip: scopeSkip(statements, module), children: blocksIn(statements, module) };
  },
  assertion:
    /(^|\.)_?(assert\w*|(check|verify|expect)([A-Z_]\w*)?|raises|warns|deprecated_call|fail([A-Z]\w*)?)$|^raise$/,
};

interface Statement {
  readonly head: Token[];
  readonly decorators: Token[][];
  readonly block: Statement[];
}

interface Module {
  readonly bases: ReadonlySet<string>;
  /** Skip marks that were given a name, as in `needs_git = pytest.mark.skipif(...)`. */
  readonly marks: ReadonlyMap<string, number>;
}

function statementsOf(tokens: readonly Token[]): Statement[] {
  const top: Statement[] = [];
  const open: { indent: number; block: Statement[] }[] = [];
  let decorators: Token[][] = [];

  for (const line of linesOf(tokens)) {
    const indent = line[0]?.indent ?? 0;
    if (line.every(({ kind }) => kind === "string")) continue;
    if (line[0]?.text === "@") {
      decorators.push(line.slice(1));
      continue;
    }

    while ((open.at(-1)?.indent ?? -1) >= indent) open.pop();
    const statement = statementOf(line[0]?.text === "async" ? line.slice(1) : line, decorators);
    (open.at(-1)?.block ?? top).push(statement);
    if (open.length < MAX_DEPTH) open.push({ indent, block: statement.block });
    decorators = [];
  }
  return top;
}

function linesOf(tokens: readonly Token[]): Token[][] {
  const lines: Token[][] = [];
  for (const token of tokens) {
    if (token.indent === undefined) lines.at(-1)?.push(token);
    else lines.push([token]);
  }
  return lines;
}

function statementOf(line: Token[], decorators: Token[][]): Statement {
  const isCompound = /^(def|class|if|elif|else|for|while|with|try|except|finally)$/.test(line[0]?.text ?? "");
  const colon = isCompound ? line.findIndex(({ text }) => text === ":") : -1;
  if (colon < 0) return { head: line, decorators, block: [] };

  const block = split(line.slice(colon + 1), ";").map((head) => ({ head, decorators: [], block: [] }));
  return { head: line.slice(0, colon), decorators, block };
}

/** Statements as tokens in the shape of the other languages: blocks in braces, and a semicolon after each. */
function braced(statements: readonly Statement[]): Token[] {
  return statements.flatMap(({ head, decorators, block }): Token[] => [
    ...decorators.flat(),
    ...head,
    block.length > 0 ? { kind: "group", text: "{", inside: braced(block) } : { kind: "mark", text: ";", inside: [] },
  ]);
}

function blocksIn(statements: readonly Statement[], module: Module): Block[] {
  return statements.flatMap((statement): Block[] => {
    const { head, decorators, block } = statement;
    const [keyword, name = ""] = head.slice(0, 2).map(({ text }) => text);
    if (keyword !== "def" && keyword !== "class") return blocksIn(block, module);

    const marked = strongest(decorators.map((decorator) => markSkip(decorator, module.marks)));
    if (keyword === "class") {
      const children = blocksIn(block, module);
      const isSuite = children.length > 0 && isCollected(name, head, module);
      return isSuite ? [{ name, skip: strongest([marked, scopeSkip(block, module)]), children }] : [];
    }
    if (!name.startsWith("test") || decorators.some((each) => /^(\w+\.)?fixture\b/.test(glance(each)))) return [];

    const body = braced(block);
    const extras = decorators.filter((each) => markSkip(each, module.marks) === Skip.never || isTable(each)).flat();
    const skip = strongest([marked, calledSkip(block), earlyReturn(body)]);
    return [{ name, skip, body, extras, parametrised: decorators.some(isTable), children: [] }];
  });
}

function isTable(decorator: readonly Token[]): boolean {
  return /paramet|^given|^(ddt\.)?data/.test(glance(decorator));
}

function isCollected(name: string, head: readonly Token[], module: Module): boolean {
  const inherits = head.some(({ text, inside }) => text === "(" && !/^(object)?$/.test(glance(inside)));
  return name.startsWith("Test") || inherits || module.bases.has(name) || SHARED_CLASS.test(name);
}

function basesIn(statements: readonly Statement[], bases = new Set<string>()): Set<string> {
  for (const { head, block } of statements) {
    if (head[0]?.text === "class") for (const { text } of head[2]?.inside ?? []) bases.add(text);
    basesIn(block, bases);
  }
  return bases;
}

function namedMarks(statements: readonly Statement[]): Map<string, number> {
  const marks = new Map<string, number>();
  for (const { head } of statements) {
    if (/^\w+=(pytest|unittest|mark)\./.test(glance(head)))
      marks.set(glance(head, 0, 1), markSkip(head.slice(2), marks));
  }
  return marks;
}

function markSkip(mark: readonly Token[], named: Module["marks"]): number {
  const call = mark.findIndex(({ text }) => text === "(");
  const name = mark.at(call < 0 ? -1 : call - 1)?.text ?? "";
  const list = mark[call]?.inside ?? [];
  const [first] = split(list, ",");
  const condition = first?.[1]?.text === "=" && first[2]?.text !== "=" ? keywordArgument(list, "condition") : first;

  if (name === "skip" || name === "expectedFailure") return Skip.always;
  if (name === "xfail") return condition ? skipWhen(condition) : Skip.always;
  if (name === "skipif" || name === "skipIf") return skipWhen(condition);
  if (name === "skipUnless") return skipWhen(condition, false);

  const skipsCase = someToken(
    list,
    ({ text }, index, siblings) => /^(skip|skipif|xfail)$/.test(text) && siblings[index - 2]?.text === "mark",
  );
  return named.get(name) ?? (skipsCase ? Skip.sometimes : Skip.never);
}

function keywordArgument(list: readonly Token[], name: string): Token[] | undefined {
  return split(list, ",")
    .find((each) => glance(each, 0, 2) === `${name}=`)
    ?.slice(2);
}

/** The skip that a module or class puts on all its tests. */
function scopeSkip(statements: readonly Statement[], module: Module): number {
  const skips = statements.map(({ head, block }) => {
    if (glance(head) === "__test__=False") return Skip.always;
    if (head[0]?.text === "def") return SET_UP.test(head[1]?.text ?? "") ? calledSkip(block) : Skip.never;
    if (glance(head, 0, 2) !== "pytestmark=") return Skip.never;

    const marks = head[2]?.kind === "group" ? split(head[2].inside, ",") : [head.slice(2)];
    return strongest(marks.map((mark) => markSkip(mark, module.marks)));
  });
  return strongest([...skips, calledSkip(statements)]);
}

function calledSkip(statements: readonly Statement[]): number {
  let mayHaveLeft = false;
  const skips = statements.map(({ head, block }) => {
    if (head[0]?.text === "def" || head[0]?.text === "class") return Skip.never;
    if (SKIP_CALL.test(glance(head))) return mayHaveLeft ? Skip.sometimes : Skip.always;
    if (head.some(({ text }) => text === "importorskip")) return Skip.sometimes;

    mayHaveLeft ||= block.some((each) => each.head[0]?.text === "return");
    return Math.min(calledSkip(block), Skip.sometimes);
  });
  return strongest(skips);
}
