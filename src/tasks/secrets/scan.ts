/** The one judgement of what is secret in all that may leave the machine: by value, by secretlint and by our own patterns. */
import { REDACTED, type SecretValue, spellingsOf, withoutValues } from "../../text/secret-values.ts";
import { credentialsIn, redact } from "../../text/secrets.ts";
import { holdsVariables, secretsAssignedIn } from "./known.ts";
import { foundByRules, type Secret } from "./rules.ts";

/** For a text that cannot be changed, and so must be refused. `path` is a file's. */
export function secretsIn(text: string, known: readonly SecretValue[], path = ""): Secret[] {
  const values = [...known, ...(holdsVariables(path) ? secretsAssignedIn(text) : [])];
  return [
    ...values.flatMap(({ name, value }) =>
      spellingsOf(value)
        .filter((spelling) => text.includes(spelling))
        .map((spelling) => ({ value: spelling, what: `the value of ${name}` })),
    ),
    ...foundByRules(text, path),
    ...credentialsIn(text).map((value) => ({ value, what: "what looks like a credential" })),
  ];
}

export function withoutSecrets(text: string, known: readonly SecretValue[]): string {
  const redacted = redact(withoutValues(text, known));
  return foundByRules(redacted).reduce((result, { value }) => result.replaceAll(value, REDACTED), redacted);
}

/** The keys whose values name something, or are compared with what is not redacted. */
const NAMES = new Set(
  `type kind id name stage route agent agents model context creator by check checks key digest definition version
   receipt sign base head commit tree from branch task forest file path changed leftOut patterns scope risky contract
   contracts workflow needs dependsOn feature tests concerns baseBranch gist errors`.split(/\s+/),
);

/** The keys below which a person or an agent chooses the keys. */
const FREE = new Set(["report", "constraints", "set", "skills"]);

/** A copy of an event, a request, a plan or a fact, with all its free text redacted. */
export function redactTexts<Value>(value: Value, known: readonly SecretValue[]): Value {
  function walk(each: unknown, isFree: boolean): unknown {
    if (typeof each === "string") return withoutSecrets(each, known);
    if (Array.isArray(each)) return each.map((item) => walk(item, isFree));
    if (typeof each !== "object" || each === null) return each;

    const entries = Object.entries(each).map(([key, item]) => {
      // A milestone's constraints must stay equal to those that the log has already.
      const isKept = !isFree && (NAMES.has(key) || (key === "constraints" && "dependsOn" in each));
      return [key, isKept ? item : walk(item, isFree || FREE.has(key))];
    });
    return Object.fromEntries(entries);
  }
  return JSON.parse(JSON.stringify(walk(value, false)));
}

/** Every key and string in a value, one a line, but for those that say who did something. */
export function textsIn(value: unknown): string {
  if (typeof value === "string") return value;
  if (typeof value !== "object" || value === null) return "";

  const isActor = (key: string) => key === "session" || key === "agent";
  return Object.entries(value)
    .filter(([key]) => !(isActor(key) && "host" in value))
    .flatMap(([key, item]) => [key, textsIn(item)])
    .filter(Boolean)
    .join("\n");
}
