import { type Fields, isFields, parseJson, textAt } from "../../hosts/payload.ts";
import { CUT, type RecordedResult } from "../../hosts/recordings/recording.ts";
import { aroundCut, between, statusOf } from "./output.ts";

type Unwrapped = Pick<RecordedResult, "output" | "status">;

const ELISION = /\n<\/output_head>\n<elided_chars>\n\d+ characters elided\n<\/elided_chars>\n<output_tail>\n/;

/** Reads an observation in one of mini-swe-agent's own templates. */
export function unwrapMini(text: string): RecordedResult | undefined {
  const unwrapped = fromTags(text) ?? fromTimeout(text) ?? fromJson(text);
  return unwrapped && { size: text.length, ...unwrapped };
}

/** For a template of the user's own: the raw output counts only if the model was given all of it. */
export function unwrapCustom(text: string, extra: Fields): RecordedResult {
  const raw = textAt(extra, "raw_output");
  const output = raw !== undefined && text.includes(raw) ? raw : CUT;
  return { size: text.length, output, status: statusOf(extra.returncode) };
}

function fromTags(text: string): Unwrapped | undefined {
  const opening = /^(?:<exception>(.*?)<\/exception>\s*)?<returncode>(-?\d+)<\/returncode>\s*/s.exec(text);
  if (!opening) return undefined;

  const [{ length }, exception, code] = opening;
  const body = text.slice(length);
  const kept = body.startsWith("<output>") ? undefined : between(body, "<output_head>\n", "\n</output_tail>");
  const output = kept?.split(ELISION).reduce(aroundCut) ?? between(body, "<output>\n", "</output>");
  return ended(output ?? CUT, Number(code), exception);
}

function fromTimeout(text: string): Unwrapped | undefined {
  const notice = text.indexOf("</command> timed out and has been killed.");
  if (!text.startsWith("The last command <command>") || notice < 0) return undefined;

  const rest = text.slice(notice);
  const kept = between(rest, "<output_head>\n", "\n</output_tail>")?.split(ELISION).reduce(aroundCut);
  return { output: aroundCut(kept ?? between(rest, "<output>\n", "\n</output>") ?? "", ""), status: "failed" };
}

function fromJson(text: string): Unwrapped | undefined {
  const fields = /^\s*\{\s*"returncode"/.test(text) ? parseJson(text) : undefined;
  if (!isFields(fields)) return undefined;

  const head = textAt(fields, "output_head") ?? "";
  const tail = textAt(fields, "output_tail") ?? "";
  return ended(textAt(fields, "output") ?? aroundCut(head, tail), fields.returncode, textAt(fields, "exception_info"));
}

/** With an exception, the command never started or was killed before it had printed everything. */
function ended(output: string, code: unknown, exception: string | undefined): Unwrapped {
  if (!exception) return { output, status: statusOf(code) };
  if (exception === "action was not executed") return { output: "", status: "refused" };
  return { output: aroundCut(output, ""), status: "failed" };
}
