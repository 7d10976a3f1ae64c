import { either, instance, member, NOTHING, type TermDraft, term, UNKNOWN } from "../draft.ts";
import type { Syntax } from "../syntax.ts";
import { unquoted, type Walk } from "../walk.ts";

const DOTTED_NAME = /[\p{L}_][\p{L}\d_]*(?:\.[\p{L}_][\p{L}\d_]*)*/gu;

/** What a value with this annotation is. */
export function readAnnotation(node: Syntax | undefined, walk: Walk): TermDraft {
  const read = (inner: Syntax | undefined) => readAnnotation(inner, walk);

  switch (node?.type) {
    case "type":
      return read(node.parts[0]);
    case "none":
      return NOTHING;
    case "union_type":
    case "binary_operator":
    case "parenthesized_expression":
    case "list":
      return either(node.parts.map(read));
    case "string":
      return readQuoted(node, walk);
    case "generic_type":
    case "subscript": {
      const [generic, ...rest] = node.parts;
      const name = generic?.text.split(".").at(-1) ?? "";
      const type = instance(walk.visit(generic));
      const given = rest.flatMap((part) => (part.type === "type_parameter" ? part.parts : part));
      return term("applied", name, type, ...given.map((part) => (name === "Literal" ? walk.visit(part) : read(part))));
    }
    default:
      return /^(\w+\.)?(Any|object|Self)$/.test(node?.text ?? "") ? UNKNOWN : instance(walk.visit(node));
  }
}

/** A forward reference, such as "Order | None". */
function readQuoted(node: Syntax, walk: Walk): TermDraft {
  const text = unquoted(node);
  const types = (text.match(DOTTED_NAME) ?? []).flatMap((path) => {
    const [first = "", ...rest] = path.split(".");
    if (first === "None") return [];
    return instance(
      rest.reduce((owner, name) => walk.use(member(owner, name), node), walk.use(walk.name(first), node)),
    );
  });
  const generic = /^[\w.]*?(\w+)\[/.exec(text)?.[1];
  return generic ? term("applied", generic, ...types) : either(types);
}
