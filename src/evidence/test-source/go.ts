import { type Block, earlyReturn, Skip, strongest, type TestLanguage } from "./language.ts";
import { endOf, glance, slashComment, someToken, type Token } from "./scan.ts";

const STRING = /"(?:\\.|[^"\\\n])*"?|'(?:\\.|[^'\\\n])*'?|`[^`]*`?/y;
const TEST_NAME = /^(?!TestMain$)(Test|Fuzz)(?![a-z])/;

export const go: TestLanguage = {
  lexerRules: () => ({ comment: slashComment, string: (text, at) => endOf(STRING, text, at) }),
  read: (tokens, text) => ({ skip: isIgnored(text) ? Skip.always : Skip.never, children: testsIn(tokens) }),
  assertion:
    /^(assert|require|Expect|(check|verify|must|assert)[A-Z]\w*|panic)$|\.(Fatalf?|Fail|FailNow)$|^(t|tb|f)\.Errorf?$|^(s|suite)\.(Assert|Require|Equal|True|False|Nil|NotNil|NoError)$/,
};

function isIgnored(text: string): boolean {
  const [header = ""] = text.split(/^package /m, 1);
  return /^\/\/(go:build| \+build) ignore(?! *\|\|)\b/m.test(header);
}

function testsIn(tokens: readonly Token[]): Block[] {
  return tokens.flatMap((token, index) => {
    if (token.text !== "func") return [];

    const start = tokens[index + 1]?.text === "(" ? index + 2 : index + 1;
    const [name, parameters, body] = tokens.slice(start, start + 3);
    if (!name || !TEST_NAME.test(name.text) || parameters?.text !== "(" || body?.text !== "{") return [];

    const skip = strongest([earlyReturn(body.inside), skipIn(body.inside, parameters.inside[0]?.text)]);
    return [{ name: name.text, skip, body: body.inside, children: [] }];
  });
}

function skipIn(body: readonly Token[], tester: string | undefined): number {
  const skips = (token: Token, index: number, siblings: readonly Token[]) =>
    /^Skip(f|Now)?$/.test(token.text) &&
    [`${tester}.`, "t.", "T(."].some(
      (receiver) => receiver === glance(siblings, index - 2, 2) || receiver === glance(siblings, index - 3, 3),
    );

  if (!someToken(body, skips)) return Skip.never;

  // After a branch that may return, a skip is only one of the ways out.
  const first = body.findIndex(skips);
  const isCertain = first >= 0 && !someToken(body.slice(0, first), ({ text }) => text === "return");
  return isCertain ? Skip.always : Skip.sometimes;
}
