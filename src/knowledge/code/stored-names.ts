/** The names that code gives a field in a table or a message, where they are not the field's own. */
import type { Defined } from "./draft.ts";
import { keyOf } from "./names.ts";

/** The first group of each is a name. */
const MAPPINGS = {
  go: /(?:\b(?:json|db|sql|bson|yaml|xml|avro|thrift|bun|pg|ch|spanner|bigquery|dynamodbav):"|\bcolumn:|,name=)(\w+)(?=[",;])/g,
  python: /(?:\b(?:Column|mapped_column)\(|\b(?:db_column|column_name|data_key|(?:\w+_)?alias)\s*=)\s*["'](\w+)["']/g,
  javascript: /@(?:\w*Column|Property|Field|Expose)\([^@]*?\b(?:name|field|fieldName):\s*["'](\w+)["']/g,
};

/** `written` is the field's tag, its value or its decorators. */
export function noteStoredNames(field: Defined, language: keyof typeof MAPPINGS, written = ""): void {
  const names = [...written.matchAll(MAPPINGS[language])].flatMap(([, name]) => name ?? []);
  const others = new Set(names.filter((name) => keyOf(name) !== keyOf(field.name)));
  if (others.size > 0) field.storedAs = [...others];
}
