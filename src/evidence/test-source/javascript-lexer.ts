import { endOf, type LexerRules, slashComment, type Token } from "./scan.ts";

const QUOTED = /"(?:\\.|[^"\\\n])*"|'(?:\\.|[^'\\\n])*'/sy;
const PATTERN = /\/(?:\\.|\[(?:\\.|[^\]\\\n])*\]|[^/[\\\n])+\//y;
const LITERAL_IN_TEMPLATE = /(?<=[(,])\/(?:\\.|[^/\\\n]){1,80}\/|"(?:\\.|[^"\\\n])*"|'(?:\\.|[^'\\\n])*'/y;
const BEFORE_VALUE = /^(return|case|typeof|in|of|from|import|else|void|throw|await|yield|default)$/;

export function javascriptLexerRules(): LexerRules {
  // Once a pattern proves unclosed, trying each later slash of its line would take quadratic time.
  let noPatternBefore = 0;

  function pattern(text: string, at: number): number | undefined {
    if (at < noPatternBefore) return undefined;

    const end = endOf(PATTERN, text, at);
    if (end === undefined) noPatternBefore = endOf(/.*/y, text, at) ?? at;
    return end;
  }

  return {
    comment: (text, at) => (text[at] === "/" && !isInAddress(text, at) ? slashComment(text, at) : undefined),
    string(text, at, previous) {
      if (text[at] === "`") return templateEnd(text, at);
      if (text[at] === "/") return expectsValue(previous) && !isInAddress(text, at) ? pattern(text, at) : undefined;

      const isApostrophe = text[at] === "'" && /\w/.test(text.charAt(at - 1)) && !expectsValue(previous);
      return isApostrophe ? undefined : endOf(QUOTED, text, at);
    },
  };
}

/** Markup may hold an address outside any string. */
function isInAddress(text: string, at: number): boolean {
  return /https?:\/?$/.test(text.slice(Math.max(at - 7, 0), at));
}

function expectsValue(previous: Token | undefined): boolean {
  if (previous === undefined) return true;
  return previous.kind === "mark" ? previous.text !== "<" : BEFORE_VALUE.test(previous.text);
}

function templateEnd(text: string, start: number): number {
  const open = ["`"];
  let at = start + 1;

  for (; at < text.length && open.length > 0; at++) {
    const character = text.charAt(at);
    if (character === "\\") at++;
    else if (character === open.at(-1)) open.pop();
    else if (open.at(-1) === "`") {
      if (text.startsWith("${", at)) {
        open.push("}");
        at++;
      }
    } else if (character === "`" || character === "{") open.push(character === "{" ? "}" : "`");
    else at = (endOf(LITERAL_IN_TEMPLATE, text, at) ?? at + 1) - 1;
  }
  return Math.min(at, text.length);
}
