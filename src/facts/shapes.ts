/** The forms that values from another device must have, before they reach the store, git or the file system. */
import { isDeepStrictEqual } from "node:util";
import * as z from "zod";
import { plain, quote } from "../text/plain.ts";

const matching = (pattern: RegExp, what: string) => z.string().regex(pattern, `must be ${what}`);

export const gitId = matching(/^([\da-f]{40}|[\da-f]{64})$/, "a git id in hex");
export const noFlag = matching(/^[^-\0][^\0]*$/, 'a name that does not begin with "-"');

/** The last character has bits to spare, which must be zero: otherwise one value would have several spellings. */
export const signature = matching(/^[\w-]{85}[AQgw]$/, "a signature in canonical base64url");

/** As far as a `Date` goes. */
export const time = z.int().min(0).max(8.64e15);

const ESCAPING = /^$|^\/|\0|(^|\/)(\.\.|\.git)(\/|$)/i;

export const path = z.string().refine((text) => !ESCAPING.test(text), "must be a path inside the repository");

/** Of a check or a probe. */
export const commandName = path.regex(/^[^\s-]\S*$/, 'must be one word that does not begin with "-"');

/** With no key optional, so that a type with one more optional key is another type. */
type Spelt<T> = T extends readonly (infer Item)[]
  ? Spelt<Item>[]
  : T extends object
    ? { [Key in keyof Required<T>]: Spelt<T[Key]> }
    : T;

type Agreement<One, Other> = [Spelt<One>, Spelt<Other>] extends [Spelt<Other>, Spelt<One>]
  ? unknown
  : "The schema and the type have drifted apart";

/** Compiles only while the schema describes just this type, to the last optional key. */
export function schemaOf<Type>() {
  return <Schema extends z.ZodType<Type>>(schema: Schema & Agreement<Type, z.output<Schema>>): Schema => schema;
}

/** The value, or in one line where and how it does not fit. */
export function fit<Type>(schema: z.ZodType<Type>, value: unknown): { value: Type } | { flaw: string } {
  const parsed = schema.safeParse(value);
  // Zod passes over this key in silence.
  if (parsed.success)
    return isDeepStrictEqual(parsed.data, value) ? { value: parsed.data } : { flaw: 'it has the key "__proto__"' };

  const [issue] = parsed.error.issues;
  const cause = issue?.code === "unrecognized_keys" ? `unknown key ${quote(issue.keys[0] ?? "")}` : issue?.message;
  return { flaw: plain(issue?.path.length ? `/${issue.path.join("/")}: ${cause}` : `${cause}`, 300) };
}
