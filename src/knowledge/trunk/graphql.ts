import { isTypeDefinitionNode, isTypeExtensionNode, Kind, type Location, type NameNode, parse } from "graphql";
import type { Found } from "./declaration.ts";
import { LEXER_RULES, mask, matchesIn } from "./scan.ts";

const ROOT_TYPE = /^(Query|Mutation|Subscription)$/;
const TEMPLATE = /(?<![\w.])(?:gql|graphql|buildSchema|typeDefs\s*=)\s*\(?\s*`([^`]*)`/g;

/** The types of a schema. A client's queries declare nothing. Throws if the text is not GraphQL. */
export function readGraphql(text: string): Found[] {
  const types = parse(text).definitions.filter((node) => isTypeDefinitionNode(node) || isTypeExtensionNode(node));

  return types.flatMap((type) => {
    const parent = type.name.value;
    const fields = "fields" in type ? (type.fields ?? []) : [];
    const values = "values" in type ? (type.values ?? []) : [];
    return [
      found("type", type),
      ...values.map((value) => found("value", value, parent)),
      ...fields.flatMap((field) => [
        found(ROOT_TYPE.test(parent) ? "operation" : "field", field, parent),
        ...(field.kind === Kind.FIELD_DEFINITION ? (field.arguments ?? []) : []).map((argument) =>
          found("argument", argument, field.name.value),
        ),
      ]),
    ];
  });
}

/** A schema that JavaScript holds in template strings. */
export function readGraphqlTemplates(text: string): Found[] {
  if (!/^[ \t]*(extend )?type \w+[\w &]* \{/m.test(text)) return [];

  return matchesIn(mask(text, LEXER_RULES.slashes), TEMPLATE).flatMap(({ 0: whole, 1: body = "", index }) => {
    const offset = index + whole.length - 1 - body.length;
    const schema = body.replace(/\$\{[^}]*\}/g, (hole) => " ".repeat(hole.length));
    return readGraphql(schema).map((each) => ({ ...each, start: each.start + offset, end: each.end + offset }));
  });
}

/** It starts at its name, since a description may stand above that. */
function found(what: string, { name, loc }: { name: NameNode; loc?: Location }, parent?: string): Found {
  return { kind: "graphql", what, name: name.value, parent, start: name.loc?.start ?? 0, end: loc?.end ?? 0 };
}
