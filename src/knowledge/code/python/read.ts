import {
  call,
  type Defined,
  either,
  element,
  FOREIGN,
  instance,
  LexicalScope,
  list,
  member,
  NOTHING,
  type TermDraft,
  term,
  UNKNOWN,
} from "../draft.ts";
import { noteStoredNames } from "../stored-names.ts";
import type { Syntax } from "../syntax.ts";
import type { Unit } from "../unit.ts";
import { forEach, give, type Rules, ruleTable, unquoted, Walk } from "../walk.ts";
import { readAnnotation } from "./annotations.ts";

const isInClass = (walk: Walk) => walk.at.parent.kind === "class" && walk.scope === walk.at.hoisted;

/** The class whose method a walk is in, at any depth. */
function classAround(walk: Walk): Defined | undefined {
  let defined: Defined | undefined = walk.at.parent;
  while (defined && defined.kind !== "class") defined = walk.unit.parentOf(defined);
  return defined;
}

/** What is in a class does not see the names that the class binds. */
const enclosed = (walk: Walk) => (isInClass(walk) ? walk.with({ scope: walk.scope.outer }) : walk);

/** `global` and `nonlocal` are kept as bindings under names that no variable can have. */
const asOuter = (name: string) => `outer ${name}`;

function assign(target: Syntax | undefined, value: TermDraft, span: Syntax, walk: Walk): void {
  if (target?.type === "identifier") assignName(target, value, span, walk);
  else if (target?.type === "attribute") assignAttribute(target, value, span, walk);
  else if (target?.type === "as_pattern_target") assign(target.parts[0], value, span, walk);
  else if (target && /pattern|^(tuple|list)$/.test(target.type))
    for (const [index, part] of target.parts.entries()) assign(part, term("item", index, value), span, walk);
  else walk.visit(target);
}

function assignName(name: Syntax, value: TermDraft, span: Syntax, walk: Walk): void {
  if (walk.scope.bindings.has(asOuter(name.text))) walk.use(walk.name(name.text), name, "write");
  else if (isInClass(walk)) declareField(name, value, span, walk);
  else if (walk.isOutermost) give(walk.declare(name, "variable", { span }), value);
  else walk.scope.hold(name.text, value);
}

function declareField(name: Syntax, value: TermDraft, span: Syntax, walk: Walk): void {
  const field = walk.declare(name, "field", { span, inline: true });
  give(field, value);
  if (span.get("right")?.type === "call") noteStoredNames(field, "python", span.text);
}

function assignAttribute(target: Syntax, value: TermDraft, span: Syntax, walk: Walk): void {
  const owner = target.get("object");
  const name = target.get("attribute");
  const parent = owner?.text === "self" ? classAround(walk) : undefined;
  if (!name) return;

  walk.use(member(walk.visit(owner), name.text), name, "write");
  if (parent)
    give(walk.with({ parent, result: undefined }).define(name.text, name, "field", { span, inline: true }), value);
}

function readAssignment(node: Syntax, walk: Walk): TermDraft {
  const left = node.get("left");
  const right = node.get("right");
  const annotation = node.get("type");
  if (left?.text === "__all__")
    for (const name of right?.parts ?? []) walk.use(walk.name(unquoted(name)), name, "import");

  const declared = annotation && readAnnotation(annotation, walk);
  const found = walk.visit(right);
  if (node.type === "assignment") assign(left, declared ?? found, node, walk);
  else assign(left, NOTHING, node, walk);
  return found;
}

function readFunction(node: Syntax, outer: Walk, span = node): TermDraft {
  const decorators = span.children.filter(({ type }) => type === "decorator").map(({ text }) => text);
  const isProperty = decorators.some((text) => /property$|\.(setter|deleter)$/.test(text));
  const name = node.get("name");
  const isMethod = isInClass(outer) && node.type !== "lambda";
  const defined = name && outer.declare(name, isProperty ? "field" : isMethod ? "method" : "function", { span });
  const walk = enclosed(outer)
    .inFunction()
    .with({ parent: defined ?? outer.at.parent });

  const { term: owner } = outer.at.parent;
  const self = decorators.includes("@classmethod") || name?.text === "__new__" ? owner : instance(owner);
  node.get("parameters")?.parts.forEach((parameter, index) => {
    const annotation = parameter.get("type");
    const initial = parameter.get("value");
    const fallback = initial ? either([outer.visit(initial), UNKNOWN]) : UNKNOWN;
    const declared = annotation ? readAnnotation(annotation, outer) : fallback;
    const isSelf = isMethod && index === 0 && !decorators.includes("@staticmethod");
    const [, stars, bound = ""] = /^(\**)([\p{L}\d_]*)/u.exec(parameter.text) ?? [];
    walk.scope.hold(bound, stars ? list(declared) : isSelf ? self : declared);
  });

  const annotation = node.get("return_type");
  const declared = annotation && readAnnotation(annotation, outer);
  const body = walk.visit(node.get("body"));
  const result = declared ?? (name ? either(walk.at.result?.found ?? []) : body);
  const value = isProperty ? result : term("function", "", result);
  if (defined) give(defined, value);
  return value;
}

function readClass(node: Syntax, outer: Walk, span = node): void {
  const name = node.get("name");
  if (!name) return;

  const bases = node.get("superclasses")?.parts.flatMap((base) => {
    if (base.type !== "keyword_argument") return readAnnotation(base, outer);
    outer.visit(base.get("value"));
    return [];
  });
  const parent = outer.declare(name, "class", { span });
  if (bases) parent.bases = either(bases);

  const scope = new LexicalScope(enclosed(outer).scope);
  outer.with({ scope, hoisted: scope, parent }).visit(node.get("body"));
}

function readCall(node: Syntax, walk: Walk): TermDraft {
  const called = node.get("function");
  const given = node.get("arguments");
  const callee = walk.visit(called);
  if (given?.type !== "argument_list") walk.visit(given);

  const values = (given?.type === "argument_list" ? given.parts : []).map((argument) => {
    const name = argument.type === "keyword_argument" ? argument.get("name") : undefined;
    if (name) walk.use(member(instance(callee), name.text), name, "write");
    return walk.visit(name ? argument.get("value") : argument);
  });

  const name = called?.text ?? "";
  const [first = UNKNOWN] = values;
  const owner = classAround(walk);
  if (name === "super" && owner) return term("base", "", instance(owner.term));
  if (/^(list|sorted|reversed|tuple|set|iter)$/.test(name)) return list(element(first));
  if (name === "enumerate") return list(term("tuple", "", FOREIGN, element(first)));
  return /^(\w+\.)?cast$/.test(name) ? instance(first) : call(callee);
}

function readComprehension(node: Syntax, outer: Walk): TermDraft {
  const walk = outer.inBlock();
  for (const clause of node.parts.filter(({ field }) => field !== "body")) walk.visit(clause);
  return list(walk.visit(node.get("body")));
}

function readLoop(node: Syntax, walk: Walk): void {
  const left = node.get("left");
  assign(left, element(either(node.all("right").map((part) => walk.visit(part)))), left ?? node, walk);
  walk.visit(node.get("body"));
  walk.visit(node.get("alternative"));
}

/** In a `case`, a bare name captures, and the keywords of a class pattern are that class's attributes. */
function readPattern(node: Syntax, walk: Walk, owner = UNKNOWN): void {
  const [first, ...rest] = node.parts;
  if (node.type === "identifier") assign(node, UNKNOWN, node, walk);
  else if (node.type === "dotted_name" && rest.length > 0) walk.visit(node);
  else if (node.type === "class_pattern") {
    const matched = instance(walk.visit(first));
    for (const part of rest) readPattern(part, walk, matched);
  } else if (node.type === "keyword_pattern" && first) {
    walk.use(member(owner, first.text), first);
    for (const part of rest) readPattern(part, walk);
  } else for (const part of node.parts) readPattern(part, walk, owner);
}

function readImport(node: Syntax, walk: Walk): void {
  const from = node.get("module_name");
  const source = from && walk.use(walk.unit.module(from.text), from, "import");
  if (from && node.ofType("wildcard_import")) walk.unit.stars.push(from.text);

  for (const entry of node.all("name")) {
    const name = (entry.get("name") ?? entry).text;
    const alias = entry.get("alias")?.text;
    const target = walk.use(source ? member(source, name) : walk.unit.module(name), entry, "import");
    if (from) walk.unit.specifiers.add(from.text.endsWith(".") ? from.text + name : `${from.text}.${name}`);

    const [first = name] = name.split(".");
    walk.scope.bind(alias ?? first, source || alias ? target : term("module", first));
  }
}

const RULES: Rules = {
  ...forEach("assignment augmented_assignment", readAssignment),
  ...forEach("function_definition lambda", (node, walk) => readFunction(node, walk)),
  ...forEach("import_statement import_from_statement", readImport),
  ...forEach("for_statement for_in_clause", readLoop),
  ...forEach("list_comprehension set_comprehension dictionary_comprehension generator_expression", readComprehension),
  ...forEach("parenthesized_expression await boolean_operator", (node, walk) =>
    either(node.parts.map((part) => walk.visit(part))),
  ),
  ...forEach("list set dictionary", (node, walk) =>
    list(node.parts.length > 0 ? either(node.parts.map((part) => walk.visit(part))) : UNKNOWN),
  ),
  ...forEach("tuple expression_list", (node, walk) => term("tuple", "", ...node.parts.map((part) => walk.visit(part)))),
  ...forEach("string concatenated_string integer float true false", (node, walk) => {
    walk.visitChildren(node);
    return FOREIGN;
  }),
  ...forEach("global_statement nonlocal_statement", (node, walk) => {
    for (const name of node.parts) {
      walk.scope.hold(asOuter(name.text), UNKNOWN);
      walk.visit(name);
    }
  }),
  none: () => NOTHING,
  identifier: (node, walk) => {
    // A class body runs from top to bottom, so `date = date` there reads the outer name.
    const isBoundYet = walk.scope.bindings.has(node.text);
    return walk.use((isBoundYet ? walk : enclosed(walk)).name(node.text), node);
  },
  call: readCall,
  case_pattern: (node, walk) => readPattern(node, walk),
  class_definition: (node, walk) => readClass(node, walk),
  decorated_definition: (node, walk) => {
    const definition = node.get("definition");
    for (const part of node.parts) if (part !== definition) walk.visit(part);
    if (definition) (definition.type === "class_definition" ? readClass : readFunction)(definition, walk, node);
  },
  attribute: (node, walk) => {
    const owner = walk.visit(node.get("object"));
    const name = node.get("attribute");
    return name && walk.use(member(owner, name.text), name);
  },
  dotted_name: (node, walk) =>
    node.parts.slice(1).reduce((owner, name) => walk.use(member(owner, name.text), name), walk.visit(node.parts[0])),
  subscript: (node, walk) => {
    const [owner = UNKNOWN] = node.parts.map((part) => walk.visit(part));
    const key = node.get("subscript");
    if (key?.type === "string") walk.use(member(owner, unquoted(key)), key);
    return key?.type === "slice" ? owner : element(owner);
  },
  pair: (node, walk) => node.parts.map((part) => walk.visit(part)).at(-1),
  conditional_expression: (node, walk) =>
    either(node.parts.map((part) => walk.visit(part)).filter((_, index) => index !== 1)),
  named_expression: (node, walk) => {
    const value = walk.visit(node.get("value"));
    assign(node.get("name"), value, node, walk.with({ scope: walk.at.hoisted }));
    return value;
  },
  as_pattern: (node, walk) => {
    // `except Failure as error` gives an instance, and `with Session() as session` is taken to give the session.
    const source = node.parts[0];
    const alias = node.get("alias");
    const value = walk.visit(source);
    assign(alias, source?.type === "call" ? value : instance(value), node, walk);
  },
  return_statement: (node, walk) => {
    const value = node.parts[0] ? walk.visit(node.parts[0]) : NOTHING;
    walk.at.result?.found.push(value);
  },
};

const TABLE = ruleTable(RULES);

export function readPython(root: Syntax): Unit {
  const walk = Walk.start(root, TABLE);
  walk.visitChildren(root);
  for (const [name, { values, hidden }] of walk.scope.bindings)
    if (!hidden) walk.unit.exports.set(name, either(values));
  return walk.unit.finish();
}
