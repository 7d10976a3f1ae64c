import * as z from "zod";
import { digest } from "../../basis/digest.ts";
import { plain, quote } from "../../text/plain.ts";
import { malformed, type ReviewEntry, reviewOf, type Skip } from "./outcome.ts";
import type { Remark, Review } from "./read.ts";
import { fileFinder } from "./sarif-files.ts";
import { messageFinder } from "./sarif-message.ts";
import { linesIn } from "./sarif-region.ts";
import { Log, SarifResult, type SarifRun } from "./sarif-schema.ts";

const MAX_NAME = 300;
const OtherVersion = z.object({ version: z.string().regex(/^(?!2\.1)/) });

export function isSarif(value: unknown): boolean {
  return typeof value === "object" && value !== null && "runs" in value;
}

export function readSarif(logs: readonly unknown[]): Review {
  const runs = logs.flatMap(runsOf);
  const entries = runs.flatMap((run, index): ReviewEntry[] => {
    if (!run.results) return [{ where: `run ${index + 1}`, outcome: { reason: "the tool gave no list of results" } }];

    const remarkOf = resultReader(run);
    return run.results.map((value, position) => {
      const result = SarifResult.safeParse(value);
      return {
        where: `result ${position + 1}${runs.length > 1 ? ` of run ${index + 1}` : ""}`,
        outcome: result.success ? remarkOf(result.data) : malformed(result.error),
      };
    });
  });

  const failures = runs.flatMap((run, index) =>
    hasFailed(run)
      ? { where: `the rest of run ${index + 1}`, outcome: { reason: "the tool failed, so results may be missing" } }
      : [],
  );

  const review = reviewOf("sarif", [...entries, ...failures]);
  return { ...review, remarks: withoutSharedKeys(review.remarks) };
}

/** A tool may report an error, as for a file that it could not parse, and still call its run successful. */
function hasFailed({ invocations }: SarifRun): boolean {
  return (invocations ?? []).some((invocation) => {
    const notes = [invocation.toolExecutionNotifications, invocation.toolConfigurationNotifications].flat();
    return invocation.executionSuccessful === false || notes.some((note) => note?.level === "error");
  });
}

function runsOf(value: unknown): SarifRun[] {
  const other = OtherVersion.safeParse(value).data;
  if (other) throw new Error(`it is SARIF ${quote(other.version)}. Have the tool write SARIF 2.1.0`);

  const log = Log.safeParse(value);
  if (!log.success) throw new Error(`it is not SARIF 2.1.0: ${malformed(log.error).reason}`);
  return log.data.runs;
}

function resultReader(run: SarifRun): (result: SarifResult) => Remark | Skip {
  const fileOf = fileFinder(run);
  const messageOf = messageFinder(run);

  return (result) => {
    const reason = whyNoFinding(result);
    if (reason) return { reason };

    const location = result.locations?.find((each) => each.physicalLocation)?.physicalLocation;
    const file = fileOf(location?.artifactLocation ?? {});
    if ("reason" in file) return file;

    const span = linesIn(location?.region ?? {}, location?.contextRegion ?? {});
    if ("reason" in span) return span;

    const message = messageOf(result);
    if ("reason" in message) return message;

    const names = [run.tool?.driver?.name, message.rule].flatMap((name) =>
      name ? plain(name.slice(0, MAX_NAME), MAX_NAME) : [],
    );
    const author = names.join(" ") || undefined;
    return { ...file, ...span, text: message.text, author, key: keyOf(result, author, file.path) };
  };
}

function whyNoFinding({ kind, baselineState, suppressions }: SarifResult): string | undefined {
  if (kind === "pass") return "the check passed";
  if (kind === "notApplicable") return "the rule does not apply";
  if (baselineState === "absent") return "the tool no longer finds it";
  if (suppressions?.length && suppressions.every(({ status }) => (status ?? "accepted") === "accepted")) {
    return "it is suppressed";
  }
}

/** `guid` is new in every run of a tool, and a fingerprint with a space is a stand-in, such as "requires login". */
function keyOf(result: SarifResult, author: string | undefined, path: string): string | undefined {
  if (result.correlationGuid) return result.correlationGuid;

  const prints = [result.fingerprints, result.partialFingerprints]
    .map((each) => Object.entries(each ?? {}).filter(([, value]) => /^\S+$/.test(value)))
    .find((each) => each.length > 0);
  return prints && digest(JSON.stringify([author, path, prints.sort()]));
}

/** Several results may have the same fingerprints, which then identify none of them. */
function withoutSharedKeys(remarks: readonly Remark[]): Remark[] {
  const uses = new Map<string | undefined, number>();
  for (const { key } of remarks) uses.set(key, (uses.get(key) ?? 0) + 1);
  return remarks.map((remark) => (uses.get(remark.key) === 1 ? remark : { ...remark, key: undefined }));
}
