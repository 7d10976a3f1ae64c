import {
  either,
  element,
  FOREIGN,
  globalBinding,
  instance,
  list,
  member,
  NOTHING,
  type TermDraft,
  term,
  UNKNOWN,
} from "../draft.ts";
import type { Syntax } from "../syntax.ts";
import { forEach, type Rules, unquoted, type Walk } from "../walk.ts";
import { readFunction } from "./patterns.ts";

/** Types have names of their own, which no parameter or local variable hides. */
const asType = (name: string) => `type ${name}`;

function typeNamed(name: string, { scope }: Walk): TermDraft {
  const find = () => scope.find(asType(name)) ?? scope.find(name, ({ hidden }) => !hidden) ?? globalBinding(name);
  return { operation: "name", find };
}

/** A name, or several with dots between. */
function readPath(node: Syntax | undefined, walk: Walk): TermDraft {
  if (!node) return UNKNOWN;
  if (node.type === "identifier" || node.type === "type_identifier")
    return walk.use(typeNamed(node.text, walk), node, "type");

  const [owner, name] = node.parts;
  return name ? walk.use(member(readPath(owner, walk), name.text), name, "type") : UNKNOWN;
}

function stringsIn(node: Syntax | undefined): Syntax[] {
  if (node?.type === "string") return [node];
  return node?.type === "literal_type" || node?.type === "union_type" ? node.parts.flatMap(stringsIn) : [];
}

function useKeys(owner: TermDraft, keys: Syntax | undefined, walk: Walk): TermDraft[] {
  return stringsIn(keys).map((key) => walk.use(member(owner, unquoted(key)), key));
}

function readGeneric(node: Syntax, walk: Walk): TermDraft {
  const name = node.get("name");
  const nodes = node.get("type_arguments")?.parts ?? [];
  const given = nodes.map((part) => walk.visit(part));
  if (name?.text === "Pick" || name?.text === "Omit") useKeys(given[0] ?? UNKNOWN, nodes[1], walk);
  return term("applied", name?.text, instance(readPath(name, walk)), ...given);
}

function readObjectType(node: Syntax, walk: Walk): TermDraft {
  const index = node.ofType("index_signature");
  if (index && node.parts.length === 1) {
    const value = walk.visit(index);
    return index.ofType("mapped_type_clause") ? UNKNOWN : list(value);
  }

  const shape = walk.shape(node);
  walk.with({ parent: shape }).visitChildren(node);
  return instance(shape.term);
}

export const ANNOTATIONS: Rules = {
  ...forEach("type_identifier nested_type_identifier", (node, walk) => instance(readPath(node, walk))),
  ...forEach(
    "type_annotation parenthesized_type readonly_type optional_type default_type constraint type_query",
    (node, walk) => walk.visit(node.parts[0]),
  ),
  ...forEach("union_type intersection_type", (node, walk) => either(node.parts.map((part) => walk.visit(part)))),
  ...forEach("function_type constructor_type", (node, walk) => readFunction(node, walk)),
  nested_identifier: readPath,
  generic_type: readGeneric,
  object_type: readObjectType,
  this_type: (_, walk) => walk.name("this"),
  predefined_type: ({ text }) =>
    /^(any|unknown|object)$/.test(text) ? UNKNOWN : /^(void|never)$/.test(text) ? NOTHING : FOREIGN,
  literal_type: (node, walk) => walk.visit(node.parts[0]),
  array_type: (node, walk) => list(walk.visit(node.parts[0])),
  tuple_type: (node, walk) => term("tuple", "", ...node.parts.map((part) => walk.visit(part.get("type") ?? part))),
  lookup_type: (node, walk) => {
    const owner = walk.visit(node.parts[0]);
    const index = node.parts[1];
    const members = useKeys(owner, index, walk);
    walk.visit(index);
    return members.length > 0 ? either(members) : element(owner);
  },
  conditional_type: (node, outer) => {
    const walk = outer.inBlock();
    return either(node.parts.map((part) => walk.visit(part)).slice(2));
  },
  index_signature: (node, outer) => {
    const walk = outer.inBlock();
    walk.visit(node.ofType("mapped_type_clause") ?? node.get("index_type"));
    return walk.visit(node.get("type")?.parts[0]);
  },
  ...forEach("infer_type mapped_type_clause", (node, walk) => {
    const [name, ...rest] = node.parts;
    if (name) walk.scope.hold(asType(name.text), UNKNOWN);
    for (const part of rest) walk.visit(part);
  }),
  type_parameter: (node, walk) => {
    const fallback = walk.visit(node.get("value"));
    const constraint = node.get("constraint");
    walk.scope.hold(asType(node.get("name")?.text ?? ""), constraint ? walk.visit(constraint) : fallback);
  },
};
