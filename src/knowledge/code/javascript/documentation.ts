import { either, instance, member, type TermDraft } from "../draft.ts";
import { wordsIn } from "../names.ts";
import type { Syntax } from "../syntax.ts";
import type { Walk } from "../walk.ts";

const LINK = /(?:\{@link(?:code|plain)?|@see)\s+([\p{L}_$][\p{L}\d_$]*)(?:[.#]([\p{L}\d_$]+))?/gu;
const TYPE = /@(?:param|returns?|type|throws|property|extends|implements)\s+\{([^}]*)\}|@type\s+(\w+)/;

/** The links and types in a JSDoc comment. */
export function readDocumentation(node: Syntax, walk: Walk): void {
  const { text } = node;
  if (!text.startsWith("/**") || !text.includes("@")) return;

  const self = walk.scope.find("this")?.values[0];
  for (const [offset, line] of text.split("\n").entries()) {
    const mention = (target: TermDraft) => walk.unit.use(target, node.line + offset, "mention");

    for (const [, name = "", inner] of line.matchAll(LINK)) {
      const target = mention(walk.name(name));
      if (inner) mention(member(either([target, instance(target)]), inner));
      else if (self && !walk.scope.find(name)) mention(member(self, name));
    }

    const [, inBraces, bare = ""] = TYPE.exec(line) ?? [];
    for (const name of wordsIn(inBraces ?? bare)) if (/^\p{Lu}/u.test(name)) mention(walk.name(name));
  }
}
