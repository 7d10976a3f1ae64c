/** An agent's report. It can raise a failure, record facts and hand on a result, and only an auditor's can prove. */
import * as z from "zod";
import { AUDITOR, needsReport, type Stage } from "../tasks/contract.ts";
import { messageOf, orUndefined } from "../text/errors.ts";
import { plain, withoutControls } from "../text/plain.ts";
import { redact, redactValues } from "../text/secrets.ts";
import { misfit } from "./json-schema.ts";

const MAX_REPORT = 200_000;
const references = z.array(z.string()).max(30);

const anyReport = z.looseObject({
  summary: z.string().optional(),
  failure: z
    .object({ type: z.enum(["requirement", "design", "test", "environment", "exhausted"]), cause: z.string().min(1) })
    .nullish(),
  facts: z
    .array(
      z.object({
        subject: z.string(),
        claim: z.string(),
        evidence: references.optional(),
        confidence: z.number().min(0).max(1).optional(),
      }),
    )
    .max(50)
    .optional(),
});

const audit = z.looseObject({
  verdict: z.enum(["approve", "reject"]),
  type: z.enum(["review", "design", "requirement"]).nullish(),
  findings: z.array(z.string()).default([]),
  criteria: z
    .array(
      z.object({ id: z.string(), met: z.boolean(), evidence: references.default([]), note: z.string().optional() }),
    )
    .default([]),
  cleared: z.array(z.object({ id: z.string(), criterion: z.string() })).default([]),
  confirmed: z.array(z.string()).default([]),
});

export type Audit = z.infer<typeof audit>;

export interface ParsedReport {
  readonly report: z.infer<typeof anyReport>;
  /** Unless it raises a failure, an auditor's report has this. */
  readonly audit?: Audit;
}

/** The report, redacted; or what is wrong with it, in words that follow "its report". */
export function readReport(
  text: string | undefined,
  stage: Stage,
  environment: NodeJS.ProcessEnv,
): ParsedReport | { flaw: string } {
  const schemas = stage.exit.filter((condition) => condition.kind === "report").map(({ schema }) => schema);
  if (!text?.trim()) return needsReport(stage) || stage.role === AUDITOR ? { flaw: "is missing" } : { report: {} };
  if (text.length > MAX_REPORT) return { flaw: `is longer than ${MAX_REPORT} characters` };

  let value: unknown;
  try {
    value = JSON.parse(text, (_, each) =>
      typeof each === "string" ? withoutControls(redactValues(redact(each), environment)) : each,
    );
  } catch (error) {
    return { flaw: `is not JSON: ${plain(redact(messageOf(error)))}` };
  }

  const parsed = anyReport.safeParse(value);
  if (!parsed.success) return unfit(parsed.error);
  if (parsed.data.failure) return { report: parsed.data };

  const flaw = schemas.map((schema) => misfit(value, schema)).find((each) => each !== undefined);
  if (flaw) return { flaw: `does not fit the schema: ${flaw}` };
  if (stage.role !== AUDITOR) return { report: parsed.data };

  const audited = audit.safeParse(value);
  return audited.success ? { report: parsed.data, audit: audited.data } : unfit(audited.error);
}

function unfit({ issues: [issue] }: z.ZodError): { flaw: string } {
  return { flaw: plain(`does not fit the schema: /${issue?.path.join("/")}: ${issue?.message}`, 300) };
}

const proposal = z.object({ constraints: z.record(z.string(), z.union([z.string(), z.number(), z.boolean()])) });

/** The constraints that a report proposes. */
export function constraintsIn(report: unknown): Record<string, string> {
  const entries = Object.entries(proposal.safeParse(report).data?.constraints ?? {});
  return Object.fromEntries(entries.map(([key, value]) => [plain(key, 60), plain(String(value), 2000)]));
}

const amount = z.number().min(0).optional().catch(undefined);

/** What an agent says that it took counts, whatever else is wrong with its report. */
export function spendingIn(text = ""): { cost?: number; tokens?: number } {
  return z.object({ cost: amount, tokens: amount }).safeParse(orUndefined(() => JSON.parse(text))).data ?? {};
}
