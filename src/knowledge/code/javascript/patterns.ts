import { either, element, member, type TermDraft, term, UNKNOWN } from "../draft.ts";
import type { Syntax } from "../syntax.ts";
import { unquoted, type Walk } from "../walk.ts";

/** The name of a property. Undefined if it is computed. */
export function keyOf(node: Syntax | undefined, walk: Walk): string | undefined {
  if (node?.type === "string") return unquoted(node);
  if (node?.type !== "computed_property_name") return node?.text;

  walk.visitChildren(node);
  return undefined;
}

/** Takes a value apart as a pattern does, and hands each name its part. */
export function destructure(
  pattern: Syntax | undefined,
  value: TermDraft,
  walk: Walk,
  take: (name: Syntax, part: TermDraft) => void,
): void {
  const into = (inner: Syntax | undefined, part: TermDraft) => destructure(inner, part, walk, take);

  switch (pattern?.type) {
    case "identifier":
    case "this":
      take(pattern, value);
      break;
    case "shorthand_property_identifier_pattern":
      take(pattern, walk.use(member(value, pattern.text), pattern));
      break;
    case "pair_pattern": {
      const key = keyOf(pattern.get("key"), walk);
      into(pattern.get("value"), key === undefined ? element(value) : walk.use(member(value, key), pattern));
      break;
    }
    case "object_assignment_pattern":
      walk.visit(pattern.get("right"));
      into(pattern.get("left"), value);
      break;
    case "assignment_pattern":
      into(pattern.get("left"), either([value, walk.visit(pattern.get("right"))]));
      break;
    case "object_pattern":
    case "rest_pattern":
      for (const part of pattern.parts) into(part, value);
      break;
    case "array_pattern":
      for (const [index, part] of pattern.parts.entries())
        into(part, part.type === "rest_pattern" ? value : term("item", index, value));
      break;
    default:
      walk.visit(pattern);
  }
}

/** Reads a function of any form, or the type of one. `self` is its `this`; an arrow function has none of its own. */
export function readFunction(node: Syntax, outer: Walk, self?: TermDraft, expected?: TermDraft): TermDraft {
  const signature = outer.inFunction();
  if (self) signature.scope.hold("this", self);
  signature.visit(node.get("type_parameters"));

  const single = node.get("parameter");
  const parameters = single ? [single] : (node.get("parameters")?.parts ?? []);
  const isThis = (parameter: Syntax) => parameter.get("pattern")?.type === "this";
  for (const parameter of parameters.filter(isThis))
    signature.scope.bindings.set("this", { values: [signature.visit(parameter.get("type"))], hidden: true });
  const generics = node.get("type_parameters")?.parts.flatMap((part) => part.get("name")?.text ?? []) ?? [];
  const types = parameters
    .filter((parameter) => !isThis(parameter))
    .map((parameter, index) => {
      const type = readParameter(parameter, signature, expected && term("argument", index, expected));
      return generics.includes(parameter.get("type")?.parts[0]?.text ?? "") ? term("inferred", "", type) : type;
    });

  const annotation = node.get("return_type") ?? node.get("type");
  const declared = annotation && signature.visit(annotation);
  const found: TermDraft[] = [];
  const result = { expected: declared ?? (expected && term("call", "", expected)), found };
  const body = node.get("body");
  const inside = signature.with({ result });
  if (body?.type === "statement_block") inside.visitChildren(body);
  else found.push(inside.visit(body, result.expected));

  return term("function", "", declared ?? either(found), ...types);
}

function readParameter(node: Syntax, walk: Walk, expected: TermDraft | undefined): TermDraft {
  const isTyped = node.type === "required_parameter" || node.type === "optional_parameter";
  const [annotation, initial] = isTyped ? [node.get("type"), node.get("value")] : [];
  for (const decorator of node.all("decorator")) walk.visit(decorator);

  const declared = annotation && walk.visit(annotation);
  const fallback = initial && walk.visit(initial, declared);
  const type = declared ?? expected ?? fallback ?? UNKNOWN;
  destructure(isTyped ? (node.get("pattern") ?? node.get("name")) : node, type, walk, (name, part) =>
    walk.scope.hold(name.text, part),
  );
  return type;
}
