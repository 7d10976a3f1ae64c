import { call, type Defined, either, element, instance, NOTHING, type TermDraft, UNKNOWN } from "../draft.ts";
import { noteStoredNames } from "../stored-names.ts";
import type { Syntax } from "../syntax.ts";
import { forEach, give, type Rules, unquoted, type Walk } from "../walk.ts";
import { isFunction } from "./expressions.ts";
import { destructure, keyOf, readFunction } from "./patterns.ts";

/** Whether a value is a module, or something taken straight out of one. */
function isImported(value: TermDraft): boolean {
  if (value.operation === "member") return value.operands.every(isImported);
  return value.operation === "module" || value.operation === "required";
}

const LOADS = /^\(?(await\s+)?(require|import)\s*\(/;

function readVariable(node: Syntax, walk: Walk): void {
  const pattern = node.get("name");
  const annotation = node.get("type");
  const initial = node.get("value");
  const isSimple = pattern?.type === "identifier";
  if (isSimple && initial?.type === "class") {
    readClass(initial, walk, walk.declare(pattern, "class", { span: node }));
    return;
  }

  const mayImport = initial !== undefined && LOADS.test(initial.text);
  const isDefinition = isSimple && !mayImport && (walk.isOutermost || isFunction(initial));
  const kind = isFunction(initial) ? "function" : "variable";
  const defined = isDefinition ? walk.declare(pattern, kind, { span: node }) : undefined;

  const inner = defined ? walk.with({ parent: defined }) : walk;
  const declared = annotation && inner.visit(annotation);
  const found = initial && inner.visit(initial, declared);
  if (defined) {
    give(defined, declared ?? found ?? UNKNOWN);
    return;
  }

  destructure(pattern, declared ?? found ?? NOTHING, walk, (name, part) => {
    if (isImported(part)) walk.scope.bind(name.text, part);
    else if (walk.isOutermost) give(walk.declare(name, "variable", { span: node }), part);
    else walk.scope.hold(name.text, part);
  });
}

/** Reads a class or an interface. */
export function readClass(node: Syntax, outer: Walk, defined: Defined): TermDraft {
  const walk = outer.inBlock(defined);
  walk.scope.hold("this", instance(defined.term));

  const bases: TermDraft[] = defined.bases ? [defined.bases] : [];
  for (const part of node.parts) {
    if (part.type === "class_heritage" || part.type === "extends_type_clause") bases.push(...basesIn(part, walk));
    else if (part.field === "body") readBody(part, walk);
    else if (part.field !== "name") walk.visit(part);
  }
  if (bases.length > 0) defined.bases = either(bases);
  return defined.term;
}

/** TypeScript's grammar puts a method's decorators before it, where JavaScript's puts them inside. */
function readBody(body: Syntax, walk: Walk): void {
  let firstDecorator: Syntax | undefined;
  for (const entry of body.children) {
    if (entry.type === "method_definition") readMethod(entry, walk, entry.from(firstDecorator ?? entry));
    else walk.visit(entry);

    if (entry.type === "decorator") firstDecorator ??= entry;
    else if (entry.type !== "comment") firstDecorator = undefined;
  }
}

function basesIn(clause: Syntax, walk: Walk): TermDraft[] {
  return clause.parts.flatMap((part) => {
    if (part.type.endsWith("_clause")) return basesIn(part, walk);

    // A mixin, as in `extends Timestamped(Model)`, hands on the members of its arguments.
    const mixed =
      part.get("arguments")?.parts.filter(({ type }) => /^(identifier|instantiation_expression)$/.test(type)) ?? [];
    const found = [part, ...mixed].map((each) => instance(walk.visit(each)));
    return part.type === "type_arguments" ? [] : found;
  });
}

function readMethod(node: Syntax, walk: Walk, span = node): void {
  const name = node.get("name");
  const key = keyOf(name, walk);
  const isStatic = node.ofType("static") !== undefined;
  const isAccessor = node.ofType("get") ?? node.ofType("set");
  const inline = walk.at.parent.kind === "interface";
  const defined =
    name && key !== undefined && walk.define(key, name, isAccessor ? "field" : "method", { span, inline, isStatic });
  for (const decorator of node.all("decorator")) walk.visit(decorator);

  const value = readFunction(
    node,
    defined ? walk.with({ parent: defined }) : walk,
    isStatic ? walk.at.parent.term : undefined,
  );
  if (defined && !node.ofType("set")) give(defined, isAccessor ? call(value) : value);
  if (key === "constructor") defineFieldsOf(node, value, walk);
}

/** A constructor defines fields by its parameters' modifiers, and in JavaScript by assigning to `this`. */
function defineFieldsOf(node: Syntax, signature: TermDraft, walk: Walk): void {
  const types = signature.operation === "function" ? signature.operands.slice(1) : [];
  node.get("parameters")?.parts.forEach((parameter, index) => {
    const name = parameter.get("pattern");
    if (name && /\b(public|private|protected|readonly)\s+$/.test(node.source.text.slice(parameter.start, name.start)))
      give(walk.define(name.text, name, "field", { span: parameter, inline: true }), types[index] ?? UNKNOWN);
  });
}

function readField(node: Syntax, walk: Walk): void {
  const name = node.get("name") ?? node.get("property");
  const key = keyOf(name, walk);
  const annotation = node.get("type");
  const initial = node.get("value");
  const kind = isFunction(initial) ? "method" : "field";
  const inline = walk.at.parent.kind === "interface";
  const isStatic = node.ofType("static") !== undefined;
  const defined = name && key !== undefined && walk.define(key, name, kind, { span: node, inline, isStatic });
  for (const decorator of node.all("decorator")) walk.visit(decorator);

  const inner = defined ? walk.with({ parent: defined }) : walk;
  const declared = annotation && inner.visit(annotation);
  const found = inner.visit(initial, declared);
  if (!defined) return;

  give(defined, declared ?? found);
  noteStoredNames(defined, "javascript", node.source.text.slice(node.start, name?.start));
}

/** A rule for a declaration with a name. */
function named(kind: Defined["kind"], read: (node: Syntax, walk: Walk, defined: Defined) => unknown) {
  return (node: Syntax, walk: Walk) => {
    const name = node.get("name");
    if (!name) return walk.visitChildren(node);

    const defined = walk.declare(name, kind, { span: node });
    read(node, walk, defined);
    return defined.term;
  };
}

function readLoop(node: Syntax, outer: Walk): void {
  const walk = outer.inBlock();
  const collection = outer.visit(node.get("right"));
  destructure(node.get("left"), node.ofType("of") ? element(collection) : UNKNOWN, walk, (name, part) => {
    if (node.get("kind")) walk.scope.hold(name.text, part);
    else walk.use(walk.name(name.text), name, "write");
  });
  walk.visit(node.get("body"));
}

export const DECLARATIONS: Rules = {
  ...forEach("statement_block for_statement switch_body", (node, walk) => walk.inBlock().visitChildren(node)),
  ...forEach(
    "function_declaration generator_function_declaration function_signature",
    named("function", (node, walk, defined) => {
      // Only a constructor of the old kind has a `this` that can be known.
      const self = /^[A-Z]/.test(defined.name) ? instance(defined.term) : UNKNOWN;
      give(defined, readFunction(node, walk.with({ parent: defined }), self));
    }),
  ),
  ...forEach("class_declaration abstract_class_declaration", named("class", readClass)),
  ...forEach("method_definition method_signature abstract_method_signature", (node, walk) => readMethod(node, walk)),
  ...forEach("public_field_definition field_definition property_signature", readField),
  ...forEach("call_signature construct_signature", (node, walk) => {
    const { parent } = walk.at;
    parent.means = either([parent.means ?? NOTHING, readFunction(node, walk)]);
  }),
  ...forEach(
    "internal_module module",
    named("namespace", (node, outer, parent) => {
      const walk = outer.inBlock(parent);
      walk.with({ hoisted: walk.scope }).visitChildren(node.get("body"));
    }),
  ),
  interface_declaration: named("interface", readClass),
  type_alias_declaration: named("type", (node, outer, defined) => {
    const walk = outer.inBlock(defined);
    walk.visit(node.get("type_parameters"));
    defined.means = walk.visit(node.get("value"));
  }),
  enum_declaration: named("enum", (node, outer, defined) => {
    const walk = outer.inBlock(defined);
    for (const entry of node.get("body")?.parts ?? []) {
      const key = unquoted(entry.get("name") ?? entry);
      walk.scope.bind(key, walk.define(key, entry, "field", { span: entry, inline: true }).term);
      walk.visit(entry.get("value"));
    }
  }),
  class: (node, outer) => {
    const name = node.get("name");
    const walk = outer.inBlock();
    return readClass(node, walk, name ? walk.declare(name, "class", { span: node }) : walk.shape(node));
  },
  ambient_declaration: (node, walk) => walk.visitChildren(node.ofType("statement_block") ?? node),
  variable_declarator: readVariable,
  variable_declaration: (node, walk) => {
    for (const part of node.parts) {
      const name = part.get("name");
      const isHoisted = name?.type === "identifier" && walk.scope !== walk.at.hoisted;
      walk.visit(part);
      const binding = isHoisted && walk.scope.bindings.get(name.text);
      if (binding && !walk.at.hoisted.bindings.has(name.text)) walk.at.hoisted.bindings.set(name.text, binding);
    }
  },
  for_in_statement: readLoop,
  catch_clause: (node, outer) => {
    const walk = outer.inBlock();
    destructure(node.get("parameter"), UNKNOWN, walk, (name, part) => walk.scope.hold(name.text, part));
    walk.visit(node.get("body"));
  },
};
