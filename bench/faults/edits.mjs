// The faults that a function can be given, and the edits that leave its behaviour as it is.
import { nodesOf } from "./functions.mjs";

const replaced = (node, text) => ({ from: node.startIndex, to: node.endIndex, text });
const field = (node, name) => node.childForFieldName(name);
const codeIn = (node) => node.namedChildren.filter(({ type }) => !type.includes("comment"));

const BOUNDS = { "<": "<=", "<=": "<", ">": ">=", ">=": ">" };
const OPERATORS = {
  "==": "!=",
  "!=": "==",
  "===": "!==",
  "!==": "===",
  "&&": "||",
  "||": "&&",
  and: "or",
  or: "and",
  is: "is not",
  "is not": "is",
  in: "not in",
  "not in": "in",
  "+": "-",
  "-": "+",
  "*": "+",
  "/": "*",
  "+=": "-=",
  "-=": "+=",
};
const OPPOSITES = { true: "false", false: "true", True: "False", False: "True" };

const OPERATION = /^(binary_(expression|operator)|(boolean|comparison)_operator|augmented_assignment(_expression)?)$/;
const BRANCH = /^(if_(statement|expression)|elif_clause|ternary_expression)$/;
const HAS_EFFECT = /^(call|call_expression|await|await_expression|update_expression|(augmented_)?assignment\w*)$/;

function operatorChanges(table) {
  return (node, language) => {
    const operator = OPERATION.test(node.type) && (field(node, "operator") ?? field(node, "operators"));
    if (!operator || !Object.hasOwn(table, operator.type)) return undefined;

    const joinsText = operator.type.startsWith("+") && /["'`]/.test(node.text);
    if (joinsText || (operator.type.endsWith("in") && language !== "python")) return undefined;
    return replaced(operator, table[operator.type]);
  };
}

/** Each gives the replacement for one node of a function's body, or nothing if it does not apply there. */
const FAULTS = {
  "negated condition"(node, language) {
    const whole = BRANCH.test(node.type) && field(node, "condition");
    if (!whole || whole.type.startsWith("let_")) return undefined;

    const condition = whole.type === "parenthesized_expression" ? codeIn(whole)[0] : whole;
    return replaced(condition, `${language === "python" ? "not " : "!"}(${condition.text})`);
  },
  "changed operator": operatorChanges(OPERATORS),
  "changed bound": operatorChanges(BOUNDS),
  "changed constant"(node) {
    if (node.namedChildCount > 0 || /string|identifier|comment/.test(node.type)) return undefined;
    if (/^(0|[1-9]\d{0,8})$/.test(node.text)) return replaced(node, `${Number(node.text) + 1}`);
    return Object.hasOwn(OPPOSITES, node.text) ? replaced(node, OPPOSITES[node.text]) : undefined;
  },
  "dropped statement"(node, language) {
    if (!/block$|^statement_list$/.test(node.parent.type)) return undefined;

    const isEffect = node.type === "expression_statement" && HAS_EFFECT.test(codeIn(node)[0].type);
    if (!isEffect && !/^(assignment|inc|dec|break|continue|throw|raise)_statement$/.test(node.type)) return undefined;

    // Python's plain assignment declares its name, as a call of `super` does `this`.
    const declares = language === "python" ? /^\w+ *[=:]/ : /^super\(/;
    return declares.test(node.text) ? undefined : replaced(node, language === "python" ? "pass" : "");
  },
  "wrong return"(node, language, { node: owner }) {
    const isBareBody = node.id === field(owner, "body").id && !/block$/.test(node.type);
    const isTail = language === "rust" && node.id === codeIn(field(owner, "body")).at(-1)?.id;
    const value = node.type === "return_statement" ? codeIn(node)[0] : (isBareBody || isTail) && node;
    const wrong = value && wrongValue(value, language, field(owner, "return_type") ?? field(owner, "result"));
    return wrong && wrong !== value.text ? replaced(value, wrong) : undefined;
  },
};

const EMPTY_VALUES = [
  [/^(string|str|&str)$/, '""'],
  [/^(number|float\d*|u?int\d*|[ui](\d+|size)|byte|rune)$/, "0"],
];

/** A value of the declared type where that is simple, so that the fault compiles. */
function wrongValue({ text }, language, declared) {
  const type = declared?.text.replace(/^:\s*/, "") ?? "";
  if (/^bool(ean)?$/.test(type)) return language === "python" ? `not (${text})` : `!(${text})`;

  const empty = EMPTY_VALUES.find(([pattern]) => pattern.test(type))?.[1];
  if (empty) return empty;
  if (language === "python") return "None";
  if (language === "go") return /^(\*|\[\]|map\[|error$|any$|interface)/.test(type) ? "nil" : undefined;
  if (language === "rust") return type.startsWith("Option<") ? "None" : undefined;
  return declared ? "undefined as never" : "undefined";
}

/** For each kind of fault that the function can have, the ways to give it that. A way is a list of replacements. */
export function faultsOf(subject) {
  const nodes = [...nodesOf(field(subject.node, "body"))];
  return Object.entries(FAULTS)
    .map(([kind, apply]) => ({ kind, ways: nodes.flatMap((node) => apply(node, subject.language, subject) ?? []) }))
    .map(({ kind, ways }) => ({ kind, ways: ways.map((replacement) => [replacement]) }))
    .filter(({ ways }) => ways.length > 0);
}

const DECLARED_AT = { variable_declarator: "name", assignment: "left", let_declaration: "pattern" };
const NOT_A_VARIABLE = { keyword_argument: "name", attribute: "attribute" };
const IDLE_STATEMENTS = { script: "void 0;", python: "_idle = 0", go: "_ = 0", rust: "let () = ();" };

function declaredBy(node) {
  if (node.type === "short_var_declaration") return field(node, "left").namedChildren[0];
  return Object.hasOwn(DECLARED_AT, node.type) ? field(node, DECLARED_AT[node.type]) : undefined;
}

function isVariable({ id, parent }) {
  if (/^(literal_element|shorthand_field_initializer|(global|nonlocal)_statement)$/.test(parent.type)) return false;
  return !Object.hasOwn(NOT_A_VARIABLE, parent.type) || field(parent, NOT_A_VARIABLE[parent.type]).id !== id;
}

/** Renames a local only if every such word in the function is that variable. The name keeps its length, for formatters. */
function renaming(declaration, { node, source }) {
  const name = declaredBy(declaration);
  if (name?.type !== "identifier" || !/^[a-z]\w*$/.test(name.text)) return undefined;

  let scope = declaration;
  while (scope.parent && !/block$|^(if|for|for_in|\w*switch)_statement$|_case$/.test(scope.type)) scope = scope.parent;
  const uses = scope
    .descendantsOfType("identifier")
    .filter((each) => each.text === name.text && isVariable(each))
    .filter((each) => each.id === name.id || each.startIndex >= declaration.endIndex);
  if (uses.length !== node.text.match(new RegExp(`\\b${name.text}\\b`, "g")).length) return undefined;

  const fresh = [..."zqjwy"]
    .map((letter) => name.text.slice(0, -1) + letter)
    .find((each) => !new RegExp(`\\b${each}\\b`).test(source));
  return fresh && uses.map((use) => replaced(use, fresh));
}

/** As `faultsOf`. A function that has no local to rename gets a statement that does nothing. */
export function soundEditsOf(subject) {
  const body = field(subject.node, "body");
  const ways = [...nodesOf(body)].map((node) => renaming(node, subject)).filter(Boolean);
  if (ways.length > 0) return [{ kind: "renamed local", ways }];
  if (!/block$/.test(body.type)) return [];

  const statements = codeIn(body).flatMap((node) => (node.type === "statement_list" ? codeIn(node) : node));
  const first = statements.find(({ text }) => !/^[rR]?["']/.test(text));
  const indent =
    first && subject.source.slice(subject.source.lastIndexOf("\n", first.startIndex) + 1, first.startIndex);
  if (!first || indent.trim()) return [];

  const idle = IDLE_STATEMENTS[subject.language];
  return [{ kind: "idle statement", ways: [[replaced(first, `${idle}\n${indent}${first.text}`)]] }];
}
