/** A JSON object from a host. */
export type Fields = Readonly<Record<string, unknown>>;

export function isFields(value: unknown): value is Fields {
  return typeof value === "object" && value !== null && !Array.isArray(value);
}

export function fieldsAt(fields: Fields, key: string): Fields {
  const value = fields[key];
  return isFields(value) ? value : {};
}

export function listAt(fields: Fields, key: string): Fields[] {
  const value = fields[key];
  return Array.isArray(value) ? value.filter(isFields) : [];
}

export function textAt(fields: Fields, key: string): string | undefined {
  const value = fields[key];
  return typeof value === "string" ? value : undefined;
}

export function numberAt(fields: Fields, key: string): number | undefined {
  const value = fields[key];
  return typeof value === "number" ? value : undefined;
}

/** A payload is not as its host documents it. */
export class ShapeError extends Error {
  readonly field: string;

  constructor(field: string, expected: string) {
    super(`The payload has no ${expected} at "${field}".`);
    this.field = field;
  }
}

export function requiredText(fields: Fields, key: string): string {
  const value = textAt(fields, key);
  if (value === undefined) throw new ShapeError(key, "text");
  return value;
}

export function requiredFields(fields: Fields, key: string): Fields {
  const value = fields[key];
  if (!isFields(value)) throw new ShapeError(key, "object");
  return value;
}

export function requiredList(fields: Fields, key: string): Fields[] {
  if (!Array.isArray(fields[key])) throw new ShapeError(key, "list");
  return listAt(fields, key);
}

/** A result is a string, or content blocks. */
export function textsIn(value: unknown): string[] {
  if (typeof value === "string") return [value];
  return Array.isArray(value) ? value.filter(isFields).flatMap((block) => textAt(block, "text") ?? []) : [];
}

export function parseJson(text: string): unknown {
  try {
    return JSON.parse(text);
  } catch {
    return undefined;
  }
}
