import type { TermDraft } from "../draft.ts";
import type { Syntax } from "../syntax.ts";
import type { Unit } from "../unit.ts";
import { give, ruleTable, Walk } from "../walk.ts";
import { ANNOTATIONS } from "./annotations.ts";
import { DECLARATIONS } from "./declarations.ts";
import { EXPRESSIONS } from "./expressions.ts";
import { MODULES, readDefiningAssignment } from "./modules.ts";

/** Without types, a class declares a field by assigning to it. */
function readUntypedAssignment(node: Syntax, walk: Walk): TermDraft | undefined {
  const left = node.get("left");
  const property = left?.get("object")?.type === "this" ? left.get("property") : undefined;
  const owner = walk.at.parent.name === "constructor" ? walk.unit.parentOf(walk.at.parent) : undefined;
  if (!property || !owner) return readDefiningAssignment(node, walk);

  const inClass = walk.with({ parent: owner, result: undefined });
  const value = walk.visit(node.get("right"));
  give(inClass.define(property.text, property, "field", { span: node, inline: true }), value);
  return value;
}

const TYPED = ruleTable(EXPRESSIONS, ANNOTATIONS, DECLARATIONS, MODULES);
const UNTYPED = new Map([...TYPED, ["assignment_expression", readUntypedAssignment]]);

export function readJavaScript(root: Syntax, typed: boolean): Unit {
  const walk = Walk.start(root, typed ? TYPED : UNTYPED);
  walk.visitChildren(root);
  return walk.unit.finish();
}
