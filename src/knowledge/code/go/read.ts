import {
  call,
  type Defined,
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
import { noteStoredNames } from "../stored-names.ts";
import type { Syntax } from "../syntax.ts";
import type { DefinitionKind, Role, Unit } from "../unit.ts";
import { forEach, give, type Rules, ruleTable, unquoted, Walk } from "../walk.ts";

/** A local name holds from its declaration on, so it is looked up at once. A package's names are found later. */
function useName(node: Syntax, walk: Walk, role?: Role): TermDraft {
  const binding = walk.scope.find(node.text) ?? globalBinding(node.text);
  return walk.use({ operation: "name", find: () => binding }, node, role);
}

function declare(name: Syntax, kind: DefinitionKind, span: Syntax, walk: Walk): Defined {
  if (!walk.isOutermost) return walk.declare(name, kind, { span });

  const defined = walk.define(name.text, name, kind, { span });
  walk.unit.exports.set(name.text, defined.term);
  return defined;
}

/** The value of each of `count` names, which may all come from one expression. */
function valuesFor(count: number, right: Syntax | undefined, walk: Walk): TermDraft[] {
  const values = (right?.parts ?? []).map((part) => walk.visit(part));
  const [first = UNKNOWN] = values;
  const isCall = right?.parts[0]?.type === "call_expression";
  return Array.from({ length: count }, (_, index) =>
    values.length < count && isCall ? term("item", index, first) : (values[index] ?? UNKNOWN),
  );
}

function readVariables(node: Syntax, walk: Walk): void {
  const names = node.all("name");
  const type = node.get("type");
  const declared = type && walk.visit(type);
  const values = valuesFor(names.length, node.get("value"), walk);
  names.forEach((name, index) => {
    const value = declared ?? values[index] ?? UNKNOWN;
    if (!walk.isOutermost) walk.scope.hold(name.text, value);
    else if (name.text !== "_") give(declare(name, "variable", node, walk), value);
  });
}

function assign(node: Syntax, values: readonly TermDraft[], walk: Walk): void {
  node.get("left")?.parts.forEach((target, index) => {
    if (node.ofType(":=")) {
      if (!walk.scope.bindings.has(target.text)) walk.scope.hold(target.text, values[index] ?? UNKNOWN);
    } else if (target.type === "identifier") useName(target, walk, "write");
    else if (target.type === "selector_expression") readSelector(target, walk, "write");
    else walk.visit(target);
  });
}

function readSelector(node: Syntax, walk: Walk, role?: Role): TermDraft {
  const owner = walk.visit(node.get("operand"));
  const name = node.get("field");
  return name ? walk.use(member(owner, name.text), name, role) : UNKNOWN;
}

function readFunction(node: Syntax, outer: Walk): TermDraft {
  const walk = outer.inFunction();
  const generic = /\[(.*)\]/.exec(node.get("receiver")?.text ?? "")?.[1]?.split(",") ?? [];
  for (const name of generic) walk.scope.hold(name.trim(), UNKNOWN);
  walk.visit(node.get("type_parameters"));

  // No parameter hides a name from the types of the others.
  const named: [string, TermDraft][] = [];
  const typesIn = (parameters: Syntax | undefined) =>
    (parameters?.parts ?? []).flatMap((parameter) => {
      const type = walk.visit(parameter.get("type"));
      const names = parameter.all("name");
      for (const { text } of names) named.push([text, parameter.type.startsWith("variadic") ? list(type) : type]);
      return names.length > 0 ? names.map(() => type) : [type];
    });
  typesIn(node.get("receiver"));
  typesIn(node.get("parameters"));
  const result = node.get("result");
  const results = result?.type === "parameter_list" ? typesIn(result) : [walk.visit(result)];

  for (const [name, type] of named) walk.scope.hold(name, type);
  walk.visitChildren(node.get("body"));
  return term("function", "", results.length === 1 ? either(results) : term("tuple", "", ...results));
}

/** The name in `*pkg.Name[T]`. */
const typeNameIn = (type: Syntax | undefined) => /([\p{L}\d_]+)(\[.*)?$/su.exec(type?.text ?? "")?.[1];

function readMembers(node: Syntax, outer: Walk, parent: Defined): void {
  const walk = outer.with({ parent });
  const embedded: TermDraft[] = [];
  for (const entry of (node.ofType("field_declaration_list") ?? node).parts) {
    const isMethod = entry.type === "method_elem";
    const names = entry.all("name");
    const value = isMethod ? readFunction(entry, walk) : walk.visit(entry.get("type") ?? entry);
    for (const name of names) {
      const defined = walk.define(name.text, name, isMethod ? "method" : "field", { span: entry, inline: true });
      give(defined, value);
      noteStoredNames(defined, "go", entry.get("tag")?.text);
    }
    if (names.length > 0) continue;

    embedded.push(value);
    const implied = typeNameIn(entry.get("type"));
    if (implied) give(walk.define(implied, entry, "field", { span: entry, inline: true }), value);
  }
  if (embedded.length > 0) parent.bases = either(embedded);
}

function readType(node: Syntax, outer: Walk): void {
  const name = node.get("name");
  const type = node.get("type");
  if (!name || !type) return;

  const kind = type.type === "struct_type" ? "struct" : type.type === "interface_type" ? "interface" : "type";
  const defined = declare(name, kind, node, outer);
  const walk = outer.inBlock(defined);
  walk.visit(node.get("type_parameters"));
  if (kind === "type") defined.means = walk.visit(type);
  else readMembers(type, walk, defined);
}

function readLiteral(node: Syntax, walk: Walk, type = UNKNOWN): TermDraft {
  for (const entry of node.parts) {
    const [key, value] = entry.type === "keyed_element" ? entry.parts : [];
    const name = key?.parts[0]?.type === "identifier" ? key : undefined;
    if (name) walk.use(member(type, name.text), name, "write");
    // The keys of a map or an array are values.
    if (key && (!name || type.operation === "list")) walk.visit(key);
    walk.visit(value ?? entry, element(type));
  }
  return type;
}

function readTypeSwitch(node: Syntax, outer: Walk): void {
  const walk = outer.inBlock();
  walk.visit(node.get("initializer"));
  const value = walk.visit(node.get("value"));
  for (const branch of node.parts.filter(({ type }) => type.endsWith("_case"))) {
    const inner = walk.inBlock();
    const types = branch.all("type").map((type) => walk.visit(type));
    inner.scope.hold(node.get("alias")?.text ?? "", types.length === 1 ? either(types) : value);
    for (const part of branch.parts) if (part.field !== "type") inner.visit(part);
  }
}

function readImport(node: Syntax, walk: Walk): void {
  const path = unquoted(node.get("path") ?? node);
  const usual = /([^/.]+)(\.v\d+|\.go|\/v\d+)?$/.exec(path.replace(/\/v\d+$/, ""))?.[1]?.replace(/^go-|-go$/, "");
  const name = node.get("name")?.text ?? usual;
  const source = walk.use(walk.unit.module(path), node, "import");
  if (name === ".") walk.unit.stars.push(path);
  else if (name) walk.scope.hold(name, source);
}

const RULES: Rules = {
  ...forEach(
    "block if_statement for_statement expression_switch_statement expression_case default_case communication_case",
    (node, walk) => walk.inBlock().visitChildren(node),
  ),
  ...forEach("var_spec const_spec", readVariables),
  ...forEach("type_spec type_alias", readType),
  ...forEach("func_literal function_type", readFunction),
  ...forEach("function_declaration method_declaration", (node, walk) => {
    const name = node.get("name");
    const receiver = typeNameIn(node.get("receiver")?.parts[0]?.get("type"));
    if (!name) return;

    const parent = receiver
      ? walk.define(name.text, name, "method", { span: node, receiver })
      : declare(name, "function", node, walk);
    give(parent, readFunction(node, walk.with({ parent })));
  }),
  ...forEach("short_var_declaration assignment_statement", (node, walk) =>
    assign(node, valuesFor(node.get("left")?.parts.length ?? 0, node.get("right"), walk), walk),
  ),
  ...forEach("struct_type interface_type", (node, walk) => {
    if (/^interface\s*\{\s*\}$/.test(node.text)) return UNKNOWN;

    const shape = walk.shape(node);
    readMembers(node, walk, shape);
    return instance(shape.term);
  }),
  ...forEach(
    "pointer_type parenthesized_type parenthesized_expression literal_element type_elem",
    (node, walk, expected) => either(node.parts.map((part) => walk.visit(part, expected))),
  ),
  ...forEach("slice_type array_type implicit_length_array_type map_type channel_type", (node, walk) =>
    list(node.parts.map((part) => walk.visit(part)).at(-1) ?? UNKNOWN),
  ),
  ...forEach("interpreted_string_literal raw_string_literal int_literal float_literal true false", () => FOREIGN),
  ...forEach("type_assertion_expression type_conversion_expression", (node, walk) => {
    walk.visit(node.get("operand"));
    return walk.visit(node.get("type"));
  }),
  nil: () => NOTHING,
  identifier: (node, walk) => useName(node, walk),
  type_identifier: (node, walk) => (node.text === "any" ? UNKNOWN : instance(useName(node, walk))),
  qualified_type: (node, walk) => {
    const [owner, name] = node.parts;
    return owner && name && instance(walk.use(member(useName(owner, walk), name.text), name));
  },
  generic_type: (node, walk) => node.parts.map((part) => walk.visit(part))[0],
  type_parameter_declaration: (node, walk) => {
    const constraint = walk.visit(node.get("type"));
    for (const name of node.all("name")) walk.scope.hold(name.text, constraint);
  },
  selector_expression: (node, walk) => readSelector(node, walk),
  index_expression: (node, walk) => element(node.parts.map((part) => walk.visit(part))[0] ?? UNKNOWN),
  slice_expression: (node, walk) => node.parts.map((part) => walk.visit(part))[0],
  unary_expression: (node, walk) => {
    const operand = walk.visit(node.get("operand"));
    return node.text.startsWith("<-") ? element(operand) : operand;
  },
  call_expression: (node, walk) => {
    const called = node.get("function");
    const given = node.get("arguments");
    const callee = walk.visit(called);
    walk.visit(node.get("type_arguments"));
    const [first = UNKNOWN] = (given?.parts ?? []).map((part) => walk.visit(part));
    return called?.text === "append" ? first : /^(new|make)$/.test(called?.text ?? "") ? instance(first) : call(callee);
  },
  composite_literal: (node, walk) => walk.visit(node.get("body"), walk.visit(node.get("type"))),
  literal_value: readLiteral,
  range_clause: (node, walk) => assign(node, [UNKNOWN, element(walk.visit(node.get("right")))], walk),
  receive_statement: (node, walk) => assign(node, [walk.visit(node.get("right"))], walk),
  type_switch_statement: readTypeSwitch,
  import_spec: readImport,
};

const TABLE = ruleTable(RULES);

/** The file's own definition is named for its package. */
export function readGo(root: Syntax): Unit {
  const walk = Walk.start(root, TABLE, root.ofType("package_clause")?.parts[0]?.text);
  walk.visitChildren(root);
  return walk.unit.finish();
}
