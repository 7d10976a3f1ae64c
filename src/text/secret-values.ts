/** Which values of variables are secret. Each is, unless it is plainly not. */
import { orUndefined } from "./errors.ts";

export type VariableValues = Readonly<Record<string, string | undefined>>;

export interface SecretValue {
  /** The variable's. */
  readonly name: string;
  readonly value: string;
}

export const REDACTED = "[redacted]";

const SECRET_NAME = /SECRET|TOKEN|PASSW(OR)?D|PASSPHRASE|CREDENTIAL|(KEY|(^|_)(PASS|PW|PIN|SALT|AUTH|SIG)|_PWD)$/i;
const PASSWORD_NAME = /(SECRET|PASSW(OR)?D|PASS|PIN)$/i;

/** Those of the shell, of a build or of holdstrue, and those that name something or are meant for a browser. */
const PUBLIC_NAME =
  /^(PWD|OLDPWD|HOSTNAME|USER|LOGNAME|LS_COLORS|PS\d|(HOLDSTRUE|XDG|LC|TERM|BASH_FUNC|npm_package|npm_lifecycle)_.*)$|(^|_)(PUBLIC_KEY|PUBLISHABLE_KEY|SHA|COMMIT|REVISION|VERSION|BRANCH|REF|REF_NAME|RUN_ID|JOB_ID)$/;

const PLACEHOLDER =
  /^(true|false|enabled|disabled|required|default|(my|test|dev)?[-_]?(secret|password|token|key)|postgres|mysql|localhost|development|production|testing|undefined)$|example|change[-_]?(me|this)|placeholder|your[-_]|x{6}|^[<$]|\[redacted\]/i;

const PATH = /^(~|\.\.?)?\/([^/+=]*\/|[\w.-]{0,15}$)/;
const URL_START = /^[a-z][\w+:.-]*:\/\//i;

const MIN_NAMED = 6;
const MIN_UNNAMED = 8;

/** Whether a text has a part that nobody would write as words: a token, a hash or a made-up password. */
export function isOpaque(text: string): boolean {
  return text.split(/[^A-Za-z\d]+/).some((word) => {
    if (word.length < MIN_UNNAMED) return false;
    if (/^\d+$/.test(word)) return word.length > 15;

    const pieces = word.match(/[A-Z]?[a-z]+|[A-Z]+(?![a-z])|\d+/g) ?? [];
    return word.length / pieces.length < 3.5 || pieces.some((piece) => piece.length > 15 || /^\d{4}/.test(piece));
  });
}

export const isPlaceholder = (text: string) => PLACEHOLDER.test(text);

/** "" if it has none. */
export const passwordIn = (url: string) => /:\/\/[^\s:@/]*:([^\s/]+)@/.exec(url)?.[1] ?? "";

/** The longest come first, so that one which contains another is replaced whole. */
export function secretValues(variables: VariableValues): SecretValue[] {
  return Object.entries(variables)
    .flatMap(([name, value = ""]) => secretsOf(name, value.trim()).map((secret) => ({ name, value: secret })))
    .sort((one, other) => other.value.length - one.value.length);
}

function secretsOf(name: string, value: string): string[] {
  if (value.length < MIN_NAMED || PUBLIC_NAME.test(name)) return [];

  const parts = secretParts(value);
  const isWhole = URL_START.test(value) ? SECRET_NAME.test(name) && parts.length === 0 : parts.length === 0;
  return [...new Set(isWhole && isSecret(name, value) ? [value] : parts)];
}

function isSecret(name: string, value: string): boolean {
  if (isPlaceholder(value) || value.length < MIN_NAMED) return false;
  if (/^[\d.]{1,15}$/.test(value)) return PASSWORD_NAME.test(name);
  // Base64 may begin with a slash too.
  if (PATH.test(value)) return SECRET_NAME.test(name) && /^[A-Za-z\d+/]{30,}=*$/.test(value) && isOpaque(value);
  if (SECRET_NAME.test(name)) return value.length >= MIN_UNNAMED || PASSWORD_NAME.test(name);
  return !/\s/.test(value.replace(/^(Bearer|Basic) /, "")) && (isOpaque(value) || hasPasswordLook(value));
}

const hasPasswordLook = (value: string) =>
  value.length >= MIN_UNNAMED && [/[a-z]/, /[A-Z]/, /\d/, /[!#$%^&*]/].every((kind) => kind.test(value));

/** What is secret in a URL, a connection string, a piece of JSON or a text of many lines. A program may print it alone. */
function secretParts(value: string): string[] {
  const password = passwordIn(value);
  const fields = [...value.matchAll(/([\w-]+)(?:=|": ?")([^\s;&,"]+)/g)];
  const inUrl = URL_START.test(value) ? value.replace(/:\/\/([^/@]*@)?[^/?]*/, "/$1").split(/[/?&=:@#]/) : [];
  const lines = value.includes("\n") ? value.split(/\r?\n/).map((line) => line.trim()) : [];

  return [
    ...(isSecret("PASSWORD", password) ? [password, orUndefined(() => decodeURIComponent(password)) ?? password] : []),
    ...fields
      .filter(([, key = "", text = ""]) => SECRET_NAME.test(key) && isSecret(key, text))
      .map(([, , text = ""]) => text),
    ...(value.startsWith("file:") ? [] : inUrl.filter((part) => part.length >= 12 && isSecret("", part))),
    ...lines.filter((line) => line.length >= 16 && isSecret("", line)),
  ];
}

/** A value as it is, and as a program may have encoded it. */
export function spellingsOf(value: string): string[] {
  const base64 = Buffer.from(value).toString("base64").replace(/.=+$/, "");
  const inUrl = orUndefined(() => encodeURIComponent(value)) ?? value;
  return [...new Set([value, JSON.stringify(value).slice(1, -1), inUrl, base64])];
}

export function withoutValues(text: string, secrets: readonly SecretValue[]): string {
  if (text.length < MIN_NAMED) return text;

  return secrets
    .flatMap(({ value }) => spellingsOf(value))
    .reduce((result, spelling) => withoutCutValue(result.replaceAll(spelling, REDACTED), spelling), text);
}

/** A long line is cut short, which may leave the start of a value. */
function withoutCutValue(text: string, value: string): string {
  if (!text.includes(value.slice(0, MIN_UNNAMED))) return text;

  let result = text;
  for (let length = value.length - 1; length >= MIN_UNNAMED; length--)
    for (const mark of ["…", "..."]) result = result.replaceAll(value.slice(0, length) + mark, REDACTED + mark);
  return result;
}
