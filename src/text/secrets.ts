import { isOpaque, isPlaceholder, secretValues, type VariableValues, withoutValues } from "./secret-values.ts";

const SECRET_NAME = "(?:secret|token|passw(?:or)?d|api[_-]?key|private[_-]?key|access[_-]?key)";

/** In each pattern, the first group is kept and the rest of the match is the secret. */
const PATTERNS = [
  /()\b(?:gh[pousr]_|github_pat_|glpat-|npm_(?=[A-Za-z\d]{16})|xox[abprs]-|sk-|[sr]k_live_|whsec_|AIza)[\w-]{16,}/g,
  /()\b(?:AKIA|ASIA)[A-Z0-9]{16}\b/g,
  /()\beyJ[\w-]{8,}\.[\w-]{8,}\.[\w-]{8,}/g,
  /(\bBearer |\bAuthorization: (?:Basic|token) )[\w.~+/=-]{12,}/g,
  /(:\/\/[^\s:@/]{0,80}:)[^\s@/$]{3,200}(?=@)/g,
  new RegExp(`(${SECRET_NAME}["']? ?[:=] ?["'])[^"'\\s$]{8,}(?=["'])`, "gi"),
  // Without quotes, a digit is what tells a value from the name of a type or a variable.
  new RegExp(`(${SECRET_NAME} ?[:=] ?)(?=[^\\s\\d]{0,200}\\d)[\\w+/=~!@#%^&*.-]{6,}(?=\\s|$)`, "gi"),
  /(\bcurl .{0,200}?(?:-u|--user)[= ]?["']?[^\s:]{1,80}:|\b(?:mysql\w*|mariadb) (?:.{0,200}? )?-p)[^\s"'$]+/g,
  new RegExp(`((?:${SECRET_NAME.toUpperCase()}(?:_KEY)?|_PASS|_PWD)=)[^\\s"'$(]{4,}`, "g"),
  /(--(?:password|token|api-key)[= ])[^\s"'$-][^\s"']{3,}/g,
];

const PRIVATE_KEY = /-----BEGIN [A-Z ]*PRIVATE KEY-----[\s\S]*?(?:-----END [A-Z ]*PRIVATE KEY-----|$)/g;

/** Far cheaper than the patterns, and true of every text that one of them matches. */
const HINT =
  /gh[pousr]_|github_pat_|glpat-|npm_|xox.-|sk-|k_live_|whsec_|AIza|A[KS]IA|eyJ|Bearer |Authorization|:\/\/|secret|token|pass|_pwd|key|curl |mysql|mariadb/i;

/** Replaces what looks like a credential. The number of lines stays the same. */
export function redact(text: string): string {
  if (!HINT.test(text)) return text;

  return redactCredentials(text.replace(PRIVATE_KEY, (block) => block.replace(/[^\r\n]+/g, "[redacted]")));
}

/** All of `redact` but private keys. */
export function redactCredentials(text: string): string {
  return PATTERNS.reduce((result, pattern) => result.replace(pattern, "$1[redacted]"), text);
}

/** What `redact` would replace, less all that may be ordinary code or a fixture. A file is refused for these. */
export function credentialsIn(text: string): string[] {
  if (!HINT.test(text)) return [];

  const values = PATTERNS.flatMap((pattern) =>
    [...text.matchAll(pattern)].map(([match, kept = ""]) => match.slice(kept.length)),
  );
  const keys = [...text.matchAll(PRIVATE_KEY)].flatMap(([block]) => KEY_BODY.exec(block)?.[1] ?? []);
  return [...values, ...keys].filter((value) => value.length >= 12 && isOpaque(value) && !isPlaceholder(value));
}

const KEY_BODY = /^[\s\S]{0,200}?([A-Za-z\d+/]{60,})/;

/** Replaces the values of variables, unless they are plainly no secret. */
export function redactValues(text: string, variables: VariableValues): string {
  return withoutValues(text, secretValues(variables));
}

const SECRET_KEY = new RegExp(`${SECRET_NAME}$`, "i");

/** A field that may be a credential, as one line. `redact` cannot tell a value that stands apart from its name. */
export function credentialLine(key: string, value: unknown): string | undefined {
  return typeof value === "string" && SECRET_KEY.test(key) ? `${key}: ${JSON.stringify(value)}` : undefined;
}
