import type { HereDoc, Redirection, WordPart } from "unbash";
import { absolute } from "./effects.ts";
import { type Stream, UNKNOWN_STREAM } from "./program.ts";
import { asWritten, expand, expandText, isKnown, type ShellScope } from "./words.ts";

export interface RedirectTarget {
  /** Undefined when only the running shell knows it. */
  readonly path: string | undefined;
  readonly append: boolean;
  readonly takesOutput: boolean;
}

export interface Redirects {
  readonly input?: Stream;
  readonly targets: readonly RedirectTarget[];
}

export function readRedirects(redirects: readonly Redirection[], scope: ShellScope): Redirects {
  let input: Stream | undefined;
  const targets: RedirectTarget[] = [];

  for (const redirect of redirects) {
    if (redirect.type === "HereDoc") {
      // A document with a few unknown expansions still says which lines it keeps.
      input = { kind: "text", text: asWritten(hereDocument(redirect, scope)) };
      continue;
    }

    const [word = ""] = redirect.target ? expand(redirect.target, scope) : [];
    const resolvable = isKnown(word) && (scope.cwd !== undefined || word.startsWith("/"));
    const path = resolvable ? absolute(scope.cwd ?? "", word) : undefined;
    const { operator, descriptor } = redirect;
    if (operator === "<<<") {
      input = isKnown(word) ? { kind: "text", text: `${word}\n` } : UNKNOWN_STREAM;
    } else if (operator === "<") {
      input = path ? { kind: "lines", reads: [{ kind: "read", path, cuts: [] }] } : UNKNOWN_STREAM;
    } else if (!(operator.endsWith("&") && /^(\d+|-)$/.test(word))) {
      const takesOutput = !descriptor || (descriptor.type === "FileDescriptor" && descriptor.value === 1);
      const append = operator.endsWith(">>") || operator === "<>";
      if (takesOutput || path !== "/dev/null") targets.push({ path, append, takesOutput });
    }
  }
  return { input, targets };
}

/** The parts of a redirect that the shell expands. */
export function partsOf(redirect: Redirection): readonly WordPart[] | undefined {
  return redirect.type === "HereDoc" ? redirect.body.parts : redirect.target?.parts;
}

function hereDocument({ body, delimiter, operator }: HereDoc, scope: ShellScope): string {
  const unescaped = () => body.text.replace(/\\([$`\\])|\\\n/g, "$1");
  const text = delimiter?.quoted ? body.text : body.parts ? expandText(body.parts, scope) : unescaped();
  return operator === "<<-" ? text.replace(/^\t+/gm, "") : text;
}
