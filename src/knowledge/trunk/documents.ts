/** OpenAPI, AsyncAPI and Avro: contracts that are written in YAML or JSON. */
import { type Node as JsonNode, parseTree } from "jsonc-parser";
import { isMap, isNode, isScalar, isSeq, parseDocument } from "yaml";
import type { ContractKind, Found } from "./declaration.ts";
import type { TextSpan } from "./scan.ts";

/** A value with the key that it stands under, which is "" in a list. */
interface Entry extends TextSpan {
  readonly key: string;
  readonly text?: string;
  readonly children: readonly Entry[];
}

type Part = Omit<Found, "kind">;

const STANDARD = /(?:^|[{,])[ \t]*["']?(openapi|swagger|asyncapi)["']?\s*:\s*["']?\d/m;
const METHOD = /^(get|put|post|delete|options|head|patch|trace|query)$/;
const SAMPLES = /^(examples?|default|enum|x-.*)$/;

export function readApiDocument(text: string): Found[] {
  if (!/openapi|swagger|asyncapi/.test(text) || !STANDARD.test(text)) return [];

  const top = treeOf(text);
  const isEvents = child(top, "asyncapi") !== undefined;
  const isApi = (child(top, "openapi") ?? child(top, "swagger")) && (child(top, "info") ?? child(top, "paths"));
  if (!isEvents && !isApi) return [];

  const components = child(top, "components");
  const schemas = [...under(components, "schemas"), ...under(top, "definitions")];
  const parts = [
    ...(isEvents ? eventsIn(top) : [...under(top, "paths"), ...under(top, "webhooks")].flatMap(operationsIn)),
    ...schemas.flatMap((schema) => withFields("schema", schema)),
    ...["parameters", "requestBodies", "responses"]
      .flatMap((key) => under(components, key))
      .flatMap((entry) => fieldsIn(entry, entry.key)),
  ];
  return ofKind(isEvents ? "events" : "openapi", parts);
}

export function readAvro(text: string): Found[] {
  const recordsIn = (entry: Entry): Part[] => {
    const parent = /^(record|error|enum)$/.test(child(entry, "type")?.text ?? "") ? nameOf(entry) : undefined;
    const fields = under(entry, "fields").flatMap((field) => named("field", field, parent));
    return [...(parent ? [part("record", entry, parent), ...fields] : []), ...entry.children.flatMap(recordsIn)];
  };
  return ofKind("events", recordsIn(treeOf(text)));
}

function operationsIn(route: Entry): Part[] {
  return route.children.flatMap((entry) => {
    if (!METHOD.test(entry.key)) return fieldsIn(entry, route.key);

    const name = child(entry, "operationId")?.text?.trim() || `${entry.key.toUpperCase()} ${route.key}`;
    return [part("operation", entry, name, route.key), ...fieldsIn(entry, name)];
  });
}

function eventsIn(top: Entry): Part[] {
  return [
    ...under(top, "channels").flatMap((channel) => withFields("event", channel, child(channel, "address")?.text)),
    ...under(top, "operations").map((operation) => part("operation", operation, operation.key)),
    ...under(child(top, "components"), "messages").flatMap((message) => withFields("message", message)),
  ];
}

function withFields(what: string, entry: Entry, name = entry.key): Part[] {
  return [part(what, entry, name), ...fieldsIn(entry, name)];
}

/** Properties and parameters, at any depth. */
function fieldsIn(entry: Entry, parent: string): Part[] {
  if (SAMPLES.test(entry.key)) return [];
  if (child(entry, "in")?.text !== undefined) return named("parameter", entry, parent);
  if (entry.key !== "properties") return entry.children.flatMap((each) => fieldsIn(each, parent));

  return entry.children.flatMap((field) => [
    part("field", field, field.key, parent),
    ...field.children.flatMap((each) => fieldsIn(each, parent)),
  ]);
}

/** Starts on the line of its `name` key. */
function named(what: string, entry: Entry, parent?: string): Part[] {
  const name = child(entry, "name");
  return name?.text === undefined ? [] : [part(what, { start: name.start, end: entry.end }, name.text, parent)];
}

function part(what: string, { start, end }: TextSpan, name: string, parent?: string): Part {
  return { what, name, parent, start, end };
}

const ofKind = (kind: ContractKind, parts: readonly Part[]): Found[] => parts.map((each) => ({ ...each, kind }));
const child = (entry: Entry | undefined, key: string) => entry?.children.find((each) => each.key === key);
const under = (entry: Entry | undefined, key: string) => child(entry, key)?.children ?? [];
const nameOf = (entry: Entry) => child(entry, "name")?.text;

/** JSON is YAML too, but its own parser is many times as fast. */
function treeOf(text: string): Entry {
  const json = /^\s*(\/[/*]|\[|\{\s*["/])/.test(text) ? parseTree(text, [], { allowTrailingComma: true }) : undefined;
  return json ? fromJson(json) : fromYaml(parseDocument(text, { uniqueKeys: false }).contents);
}

function fromJson(node: JsonNode): Entry {
  const span = { start: node.offset, end: node.offset + node.length };
  const [key, value] = node.children ?? [];
  if (node.type === "property" && value) return { ...fromJson(value), ...span, key: String(key?.value) };

  const text = node.type === "string" ? String(node.value) : undefined;
  return { ...span, key: "", text, children: node.children?.map(fromJson) ?? [] };
}

function fromYaml(node: unknown, key?: unknown): Entry {
  const rangeOf = (each: unknown) => (isNode(each) ? each.range : undefined);
  const start = (rangeOf(key) ?? rangeOf(node))?.[0] ?? 0;
  const children = isMap(node)
    ? node.items.map((pair) => fromYaml(pair.value, pair.key))
    : (isSeq(node) ? node.items : []).map((item) => fromYaml(item));
  const isBlock = (isMap(node) || isSeq(node)) && !node.flow;
  const end = (isBlock ? children.at(-1)?.end : rangeOf(node)?.[1]) ?? start;
  const textOf = (each: unknown) => (isScalar(each) && each.value !== null ? String(each.source) : undefined);
  return { key: textOf(key) ?? "", text: textOf(node), start, end, children };
}
