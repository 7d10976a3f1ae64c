import { instance, member, type TermDraft, UNKNOWN } from "../draft.ts";
import type { Syntax } from "../syntax.ts";
import { give, type Rules, unquoted, type Walk } from "../walk.ts";
import { readClass } from "./declarations.ts";
import { isFunction, readAssignment } from "./expressions.ts";
import { keyOf, readFunction } from "./patterns.ts";

function sourceOf(node: Syntax, walk: Walk): TermDraft | undefined {
  const source = node.get("source");
  return source && walk.use(walk.unit.module(unquoted(source)), source, "import");
}

/** For `a as b` in braces: the node of `a`, and both names. */
function specifiersIn(clause: Syntax | undefined): { node: Syntax; name: string; alias: string }[] {
  return (clause?.parts ?? []).flatMap((specifier) => {
    const node = specifier.get("name");
    return node ? { node, name: unquoted(node), alias: unquoted(specifier.get("alias") ?? node) } : [];
  });
}

function readImport(node: Syntax, walk: Walk): void {
  const [required, specifier] = node.ofType("import_require_clause")?.parts ?? [];
  if (required && specifier) {
    walk.use(walk.unit.module(unquoted(specifier)), specifier, "import");
    walk.scope.bind(required.text, walk.use(walk.unit.module(unquoted(specifier), "required"), required, "import"));
  }

  const source = sourceOf(node, walk) ?? UNKNOWN;
  for (const part of node.ofType("import_clause")?.parts ?? []) {
    if (part.type === "identifier") walk.scope.bind(part.text, walk.use(member(source, "default"), part, "import"));
    else if (part.type === "namespace_import") walk.scope.bind(part.parts[0]?.text ?? "", source);
    else
      for (const { node, name, alias } of specifiersIn(part))
        walk.scope.bind(alias, walk.use(member(source, name), node, "import"));
  }
}

/** Exports a value. Unless it is just a name, it becomes a definition. */
function exportValue(name: string, at: Syntax, value: Syntax, walk: Walk): void {
  const isName = value.type === "identifier" || value.type === "shorthand_property_identifier";
  if (isName || /^require\([^()]*\)(\.\w+)?$/.test(value.text)) {
    walk.unit.exports.set(name, isName ? walk.use(walk.name(value.text), value, "import") : walk.visit(value));
    return;
  }

  const isMethod = value.type === "method_definition";
  const kind = value.type === "class" ? "class" : isMethod || isFunction(value) ? "function" : "variable";
  const ownName = name === "=" || name === "default" ? value.get("name") : undefined;
  const defined = ownName
    ? walk.declare(ownName, kind, { span: at })
    : walk.define(name === "=" ? "default" : name, at, kind, { span: at });
  walk.unit.exports.set(name, defined.term);

  const inner = walk.with({ parent: defined });
  if (kind === "class") readClass(value, walk, defined);
  else give(defined, isMethod ? readFunction(value, inner, UNKNOWN) : inner.visit(value));
}

function readExport(node: Syntax, walk: Walk): void {
  // What a namespace exports is a member of it.
  const exports = walk.at.parent.kind === "file" ? walk.unit.exports : new Map<string, TermDraft>();
  for (const decorator of node.all("decorator")) walk.visit(decorator);

  const declaration = node.get("declaration");
  const value = node.get("value") ?? (node.ofType("=") && node.parts[0]);
  if (value) {
    exportValue(node.ofType("=") ? "=" : "default", node, value, walk);
    return;
  }
  if (declaration) {
    walk.visit(declaration);
    for (const name of namesIn(declaration)) exports.set(node.ofType("default") ? "default" : name, walk.name(name));
    return;
  }

  const source = sourceOf(node, walk);
  const whole = node.ofType("namespace_export");
  if (source && whole) exports.set(unquoted(whole.children.at(-1) ?? whole), source);
  if (source?.operation === "module" && node.ofType("*")) walk.unit.stars.push(`${source.label}`);
  for (const { node: at, name, alias } of specifiersIn(node.ofType("export_clause")))
    exports.set(alias, walk.use(source ? member(source, name) : walk.name(name), at, "import"));
}

/** The names that a declaration or a pattern binds. */
function namesIn(node: Syntax): string[] {
  if (/^(identifier|type_identifier|shorthand_property_identifier_pattern)$/.test(node.type)) return [node.text];

  const inner = node.get("name") ?? node.get("left") ?? node.get("value");
  return (inner ? [inner] : node.parts).flatMap(namesIn);
}

function exportObject(object: Syntax, walk: Walk): void {
  for (const entry of object.parts) {
    const spread = entry.type === "spread_element" ? walk.visit(entry.parts[0]) : undefined;
    if (spread?.operation === "required") walk.unit.stars.push(`${spread.label}`);
    if (spread) continue;

    const key = keyOf(entry.get("key") ?? entry.get("name") ?? entry, walk);
    if (key === undefined) walk.visit(entry.get("value"));
    else exportValue(key, entry, entry.get("value") ?? entry, walk);
  }
}

/** CommonJS exports, and members that JavaScript defines by assigning to them. */
export function readDefiningAssignment(node: Syntax, walk: Walk): TermDraft | undefined {
  const left = node.get("left");
  const right = node.get("right");
  const owner = left?.get("object");
  const property = left?.get("property");
  if (!left || !right || !owner || !property || walk.at.result) return readAssignment(node, walk);

  if (left.text === "module.exports") {
    if (right.type === "object") exportObject(right, walk);
    else exportValue("=", node, right, walk);
    return walk.unit.exports.get("=");
  }
  if (/^(module\.)?exports$/.test(owner.text)) {
    exportValue(property.text, node, right, walk);
    return walk.unit.exports.get(property.text);
  }

  const receiver = /^([\w$]+)(\.prototype)?$/.exec(owner.text)?.[1];
  if (receiver === undefined || !isFunction(right)) return readAssignment(node, walk);

  const target = walk.use(walk.name(receiver), owner);
  const defined = walk.define(property.text, property, "method", { span: node, receiver });
  const self = owner.type === "identifier" ? target : instance(target);
  walk.use(member(self, property.text), property, "write");
  give(defined, readFunction(right, walk.with({ parent: defined }), self));
  return defined.term;
}

export const MODULES: Rules = {
  import_statement: readImport,
  export_statement: readExport,
  assignment_expression: readDefiningAssignment,
};
