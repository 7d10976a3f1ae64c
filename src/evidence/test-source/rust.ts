import { type Block, earlyReturn, Skip, strongest, type TestLanguage } from "./language.ts";
import { endOf, glance, slashComment, someToken, spell, split, type Token } from "./scan.ts";

const STRING = /[bc]?r(#{0,16})".*?(?:"\1|$)|[bc]?"(?:\\.|[^"\\])*"?|b?'(?:\\.[^'\n]{0,8}|[^'\\])'/suy;
const TEST = /^(\w+::)*(test|\w+_test|rstest|test_case|test_matrix|quickcheck|proptest)\(?$/;
const CASE = /^(case|rstest|test_case|test_matrix)\b/;

export const rust: TestLanguage = {
  lexerRules: () => ({ comment, string: (text, at) => endOf(STRING, text, at) }),
  read: (tokens) => ({ skip: innerSkip(tokens), children: blocksIn(tokens) }),
  assertion: /^((debug_|prop_)?assert\w*|(check|verify)(_\w+)?|panic|unreachable|should_panic)$|\.assert\w*$/,
};

/** Block comments nest. */
function comment(text: string, at: number): number | undefined {
  if (!text.startsWith("/*", at)) return slashComment(text, at);

  const edges = /\/\*|\*\//g;
  edges.lastIndex = at;
  let depth = 0;
  for (let edge = edges.exec(text); edge; edge = edges.exec(text)) {
    depth += edge[0] === "/*" ? 1 : -1;
    if (depth === 0) return edges.lastIndex;
  }
  return text.length;
}

/** Looks into macros as well, since many wrap ordinary test functions. */
function blocksIn(tokens: readonly Token[]): Block[] {
  const blocks: Block[] = [];
  let attributes: (readonly Token[])[] = [];
  let head: Token[] = [];

  tokens.forEach((token, index) => {
    if (token.text === "[" && tokens[index - 1]?.text === "#") attributes.push(token.inside);
    else if (!endsItem(token, tokens[index - 1])) head.push(token);
    else {
      for (const block of item(attributes, head, token.inside)) blocks.push(block);
      attributes = [];
      head = [];
    }
  });
  return blocks;
}

function endsItem({ text }: Token, previous: Token | undefined): boolean {
  return text === "{" || text === ";" || (text === "(" && /^[!$]$/.test(previous?.text ?? ""));
}

function item(attributes: readonly (readonly Token[])[], head: readonly Token[], body: readonly Token[]): Block[] {
  const keyword = head.findIndex(({ text }) => text === "fn" || text === "mod");
  const name = head[keyword + 1]?.text;
  if (keyword < 0 || name === undefined) return blocksIn(body);

  const skip = strongest(attributes.map(skipOf));
  if (head[keyword]?.text === "mod") {
    const children = blocksIn(body);
    return children.length > 0 ? [{ name, skip: strongest([skip, innerSkip(body)]), children }] : [];
  }
  if (!attributes.some(isTestAttribute)) return [];

  const extras = attributes.filter((each) => CASE.test(glance(each)) || each[0]?.text === "should_panic").flat();
  const parametrised = attributes.some((each) => CASE.test(glance(each)));
  return [{ name, skip: strongest([skip, earlyReturn(body)]), body, extras, parametrised, children: [] }];
}

function isTestAttribute(attribute: readonly Token[]): boolean {
  const applied = attribute[0]?.text === "cfg_attr" ? split(attribute[1]?.inside ?? [], ",").slice(1) : [attribute];
  return applied.some((each) => TEST.test(glance(each)));
}

function skipOf([name, list]: readonly Token[]): number {
  const inside = list?.inside ?? [];
  if (name?.text === "ignore") return Skip.always;
  if (name?.text === "cfg" && /^(any\(\)|false|FALSE)$/.test(spell(inside).join(""))) return Skip.always;
  return name?.text === "cfg_attr" && someToken(inside, ({ text }) => text === "ignore") ? Skip.sometimes : Skip.never;
}

function innerSkip(tokens: readonly Token[]): number {
  return glance(tokens, 0, 3) === "#![" ? skipOf(tokens[2]?.inside ?? []) : Skip.never;
}
