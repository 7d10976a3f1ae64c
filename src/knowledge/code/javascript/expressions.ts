import {
  call,
  either,
  element,
  FOREIGN,
  instance,
  list,
  member,
  NOTHING,
  type TermDraft,
  term,
  UNKNOWN,
} from "../draft.ts";
import type { Syntax } from "../syntax.ts";
import type { Role } from "../unit.ts";
import { forEach, give, type Rules, unquoted, type Walk } from "../walk.ts";
import { readDocumentation } from "./documentation.ts";
import { destructure, keyOf, readFunction } from "./patterns.ts";

export const isFunction = (node: Syntax | undefined) =>
  /^(arrow_function|function_expression|generator_function)$/.test(node?.type ?? "");

function readMember(node: Syntax, walk: Walk, role?: Role): TermDraft {
  const owner = walk.visit(node.get("object"));
  const property = node.get("property");
  return property ? walk.use(member(owner, property.text), property, role) : UNKNOWN;
}

function readArguments(node: Syntax, callee: TermDraft, walk: Walk): void {
  walk.visit(node.get("type_arguments"));
  const given = node.get("arguments");
  let position = 0;
  for (const argument of given?.children ?? [])
    walk.visit(argument, argument.type === "comment" ? undefined : term("argument", position++, callee));
}

function readCall(node: Syntax, walk: Walk): TermDraft {
  const called = node.get("function");
  const first = node.get("arguments")?.parts[0];
  const loads = called?.type === "import" || (called?.type === "identifier" && called.text === "require");
  if (loads && first?.type === "string") {
    const specifier = unquoted(first);
    const whole = walk.use(walk.unit.module(specifier), first, "import");
    return called.type === "import" ? whole : walk.use(walk.unit.module(specifier, "required"), first, "import");
  }

  const callee = walk.visit(called);
  readArguments(node, callee, walk);
  return call(callee);
}

/** Where a type is expected, the keys use its members. Elsewhere they define members, and may mean any of that name. */
function readObject(node: Syntax, outer: Walk, expected?: TermDraft): TermDraft {
  const shape = expected ? undefined : outer.shape(node);
  const walk = shape ? outer.with({ parent: shape }) : outer;
  const self = shape ? instance(shape.term) : (expected ?? UNKNOWN);
  const spread: TermDraft[] = [];

  for (const entry of node.children) {
    if (entry.type === "spread_element") spread.push(walk.visit(entry.parts[0], expected));
    if (entry.type === "spread_element" || entry.type === "comment") continue;

    const isShorthand = entry.type === "shorthand_property_identifier";
    const name = isShorthand ? entry : (entry.get("key") ?? entry.get("name"));
    const key = keyOf(name, walk);
    const wanted = name && key !== undefined ? walk.use(member(expected ?? UNKNOWN, key), name, "write") : UNKNOWN;
    const isMethod = entry.type === "method_definition";
    const kind = isMethod || isFunction(entry.get("value")) ? "method" : "field";
    const defined = shape && name && key !== undefined && walk.define(key, name, kind, { span: entry });

    const inner = defined ? walk.with({ parent: defined }) : walk;
    const value = isMethod
      ? readFunction(entry, inner, self, expected && wanted)
      : inner.visit(isShorthand ? entry : entry.get("value"), expected && wanted);
    if (defined) give(defined, entry.ofType("get") ? call(value) : value);
  }

  if (shape && spread.length > 0) shape.bases = either(spread);
  return shape ? self : UNKNOWN;
}

export function readAssignment(node: Syntax, walk: Walk): TermDraft {
  const left = node.get("left");
  const right = node.get("right");
  if (left?.type === "member_expression") return walk.visit(right, readMember(left, walk, "write"));
  if (left?.type !== "identifier") {
    const value = walk.visit(right, left?.type === "subscript_expression" ? walk.visit(left) : undefined);
    if (left?.type !== "subscript_expression")
      destructure(left, value, walk, (name) => walk.use(walk.name(name.text), name, "write"));
    return value;
  }

  // Only a variable that was declared with neither type nor value learns from an assignment.
  const binding = walk.scope.find(left.text);
  const learns = binding?.hidden && binding.values[0] === NOTHING;
  const target = walk.use(walk.name(left.text), left, "write");
  const value = walk.visit(right, learns ? undefined : target);
  if (learns) binding.values.push(value);
  return value;
}

function readTag(node: Syntax, walk: Walk): void {
  const name = node.get("name");
  const isComponent = name && (name.type !== "identifier" || !/^[a-z]/.test(name.text));
  const properties = isComponent ? term("argument", 0, walk.visit(name)) : FOREIGN;

  for (const part of node.parts.filter((each) => each !== name)) {
    const [key, value] = part.type === "jsx_attribute" ? part.parts : [];
    if (key) walk.visit(value, walk.use(member(properties, key.text), key, "write"));
    else walk.visit(part);
  }
}

function readCast(value: Syntax | undefined, type: Syntax | undefined, walk: Walk, expected?: TermDraft): TermDraft {
  if (!type) return walk.visit(value, expected);

  const cast = walk.visit(type);
  walk.visit(value, cast);
  return cast;
}

export const EXPRESSIONS: Rules = {
  ...forEach("identifier shorthand_property_identifier", (node, walk) => walk.use(walk.name(node.text), node)),
  ...forEach("string number true false regex", () => FOREIGN),
  ...forEach("null undefined", () => NOTHING),
  ...forEach("template_string unary_expression", (node, walk) => {
    walk.visitChildren(node);
    return FOREIGN;
  }),
  ...forEach(
    "parenthesized_expression non_null_expression await_expression jsx_expression sequence_expression",
    (node, walk, expected) => node.parts.map((part) => walk.visit(part, expected)).at(-1),
  ),
  ...forEach("assignment_expression augmented_assignment_expression", readAssignment),
  ...forEach("jsx_opening_element jsx_self_closing_element jsx_closing_element", readTag),
  ...forEach("function_expression generator_function", (node, walk, expected) => {
    const name = node.get("name");
    const inner = walk.inBlock();
    if (name && name.text !== walk.at.parent.name) inner.scope.hold(name.text, UNKNOWN);
    return readFunction(node, inner, UNKNOWN, expected);
  }),
  arrow_function: (node, walk, expected) => readFunction(node, walk, undefined, expected),
  comment: readDocumentation,
  instantiation_expression: (node, walk) => node.parts.map((part) => walk.visit(part))[0],
  this: (_, walk) => walk.scope.find("this")?.values[0],
  super: (_, walk) => term("base", "", walk.name("this")),
  member_expression: (node, walk) => readMember(node, walk),
  call_expression: readCall,
  object: readObject,
  update_expression: (node, walk) => {
    const target = node.get("argument");
    if (target?.type === "identifier") walk.use(walk.name(target.text), target, "write");
    else if (target?.type === "member_expression") readMember(target, walk, "write");
    else walk.visit(target);
  },
  subscript_expression: (node, walk) => {
    const owner = walk.visit(node.get("object"));
    const index = node.get("index");
    if (index?.type === "string") return walk.use(member(owner, unquoted(index)), index);

    walk.visit(index);
    return index?.type === "number" ? term("item", Number(index.text) || 0, owner) : element(owner);
  },
  new_expression: (node, walk) => {
    const name = node.get("constructor");
    const type = walk.visit(name);
    readArguments(node, type, walk);
    const given = node.get("type_arguments")?.parts.map((part) => walk.visit(part));
    return given ? term("applied", name?.text, instance(type), ...given) : instance(type);
  },
  array: (node, walk, expected) =>
    list(either(node.parts.map((part) => walk.visit(part, expected && element(expected))))),
  spread_element: (node, walk) => element(walk.visit(node.parts[0])),
  ternary_expression: (node, walk, expected) => {
    walk.visit(node.get("condition"));
    return either([walk.visit(node.get("consequence"), expected), walk.visit(node.get("alternative"), expected)]);
  },
  binary_expression: (node, walk, expected) => {
    const left = node.get("left");
    const right = node.get("right");
    const operator = node.source.text.slice(left?.end, right?.start);
    const sides = [walk.visit(left, expected), walk.visit(right, expected)];
    return /\|\||\?\?/.test(operator) ? either(sides) : operator.includes("&&") ? sides[1] : FOREIGN;
  },
  as_expression: (node, walk, expected) => readCast(node.parts[0], node.parts[1], walk, expected),
  satisfies_expression: (node, walk) => readCast(node.parts[0], node.parts[1], walk),
  type_assertion: (node, walk) => readCast(node.parts[1], node.parts[0]?.parts[0], walk),
  return_statement: (node, walk) => {
    for (const part of node.parts) {
      const value = walk.visit(part, walk.at.result?.expected);
      walk.at.result?.found.push(value);
    }
  },
};
