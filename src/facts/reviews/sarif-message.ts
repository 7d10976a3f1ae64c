import type { Skip } from "./outcome.ts";
import type { Component, SarifResult, SarifRun } from "./sarif-schema.ts";

/** Bounds what a small file can expand to through templates. */
const MAX_FILLED = 20_000;
const TOO_LONG: Skip = { reason: `its message comes to more than ${MAX_FILLED} characters` };

/** Finds what a result of `run` says, and by which rule. */
export function messageFinder({ tool }: SarifRun): (result: SarifResult) => { text: string; rule?: string } | Skip {
  const driver = indexed(tool?.driver ?? {});
  const extensions = tool?.extensions?.map(indexed);

  return ({ message, ...result }) => {
    const component = extensions?.[result.rule?.toolComponent?.index ?? -1] ?? driver;
    const ruleId = result.ruleId ?? result.rule?.id;
    const rule = component.rules?.[result.rule?.index ?? result.ruleIndex ?? -1] ?? component.byId.get(ruleId);
    const id = message.id ?? "";
    const stored = rule?.messageStrings?.[id] ?? component.globalMessageStrings?.[id];
    const own = message.text || message.markdown;
    const template = own || stored?.text;
    if (!template) return { reason: "it has no text" };

    // Tools quote code without doubling its braces, so a text without arguments is no template.
    const filled = own && !message.arguments?.length ? { text: own } : fill(template, message.arguments ?? []);
    return { ...filled, rule: ruleId ?? rule?.id ?? undefined };
  };
}

function indexed(component: Component) {
  return { ...component, byId: new Map(component.rules?.map((rule) => [rule.id, rule])) };
}

function fill(template: string, values: readonly string[]): { text: string } | Skip {
  if (template.length > MAX_FILLED) return TOO_LONG;

  let size = template.length;
  const text = template.replace(/\{\{|\}\}|\{(\d+)\}/g, (match, index?: string) => {
    const value = index === undefined ? match.charAt(0) : (values[Number(index)] ?? match);
    size += value.length;
    return size > MAX_FILLED ? "" : value;
  });
  return size > MAX_FILLED ? TOO_LONG : { text };
}
