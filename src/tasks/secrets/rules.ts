/** Secretlint's recommended rules. They are called directly: its engine is asynchronous, and events are logged inside a transaction. */
import { extname } from "node:path";
import type * as Preset from "@secretlint/secretlint-rule-preset-recommend";
import type { SecretLintRuleContext, SecretLintSourceCode } from "@secretlint/types";
import { isPlaceholder, passwordIn, REDACTED } from "../../text/secret-values.ts";

export interface Secret {
  readonly value: string;
  /** What it is, in words that give none of it away. */
  readonly what: string;
}

/** Loaded late, so that no command pays for it that scans nothing, and no hook's bundle has it. */
const preset = (): typeof Preset => require("@secretlint/secretlint-rule-preset-recommend");

const MIN_TEXT = 16;

/** Some rules apply only to files of a certain name, such as `.npmrc`. */
export function foundByRules(content: string, path = ""): Secret[] {
  if (content.length < MIN_TEXT) return [];

  const source = sourceOf(content, path);
  const found: Secret[] = [];
  // The filter would let a comment in the text switch the rules off.
  for (const rule of preset().rules.filter(({ meta }) => meta.type === "scanner")) {
    const what = `a credential, by secretlint's rule ${rule.meta.id.replace(/.*-rule-/, "")}`;
    const context: SecretLintRuleContext = {
      sharedOptions: {},
      createTranslator: () => (messageId, data) => ({ message: "", messageId: String(messageId), data }),
      ignore: () => undefined,
      report({ range: [start, end] }) {
        // The range of an AWS key ends inside the key.
        const rest = /^[\w+/=-]*/.exec(content.slice(end, end + 200))?.[0] ?? "";
        found.push({ value: content.slice(start, end) + rest, what });
      },
    };
    rule.create(context, {}).file?.(source);
  }
  return found.filter(({ value }) => value !== "" && !value.includes(REDACTED) && !hasPlaceholderPassword(value));
}

const hasPlaceholderPassword = (url: string) => isPlaceholder(passwordIn(url));

/** Only the filter asks for positions. */
function sourceOf(content: string, filePath: string): SecretLintSourceCode {
  const position = { line: 1, column: 0 };
  // For a .p12 file, a rule would read the disk.
  const ext = extname(filePath).replace(".p12", "");
  return {
    content,
    filePath,
    ext,
    hasBOM: false,
    physicalFilePath: undefined,
    contentType: "text",
    getFilePath: () => filePath,
    getPhysicalFilePath: () => undefined,
    locationToRange: () => [0, 0],
    rangeToLocation: () => ({ start: position, end: position }),
    positionToIndex: () => 0,
    indexToPosition: () => position,
  };
}
