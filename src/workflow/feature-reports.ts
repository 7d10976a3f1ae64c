/** What the reports of a loop over features must say. Each reader gives a value, or what is wrong. */
import * as z from "zod";
import { has } from "../tasks/contract.ts";
import type { AgentReport, Feature, FeatureProof } from "../tasks/events.ts";
import { loopOf, unmarked } from "../tasks/features.ts";
import { requiredChecks, type Task } from "../tasks/task.ts";
import { listOf, plain, quote } from "../text/plain.ts";

const MAX_FEATURES = 500;
const MAX_TESTS = 50;

const id = z.union([
  z
    .string()
    .trim()
    .regex(/^[\p{L}\p{N}_.-]{1,60}$/u),
  z.int().transform(String),
]);
const line = (limit: number) => z.string().trim().min(1).max(limit);
const listing = z.object({
  features: z
    .array(z.object({ id, description: line(1000) }))
    .min(1)
    .max(MAX_FEATURES),
});
const picking = z.object({ feature: id });
const naming = z.object({ check: z.string(), tests: z.array(line(300)).min(1).max(MAX_TESTS) });

export type ValueOrFlaw<Value> = { readonly value: Value } | { readonly flaw: string };

function read<Value>(schema: z.ZodType<Value>, report: AgentReport | undefined): ValueOrFlaw<Value> {
  const parsed = schema.safeParse(report ?? {});
  const [issue] = parsed.error?.issues ?? [];
  return parsed.success
    ? { value: parsed.data }
    : { flaw: plain(`its report does not fit: /${issue?.path.join("/")}: ${issue?.message}`, 300) };
}

export function featuresIn(report: AgentReport | undefined): ValueOrFlaw<readonly Feature[]> {
  const reading = read(listing, report);
  if ("flaw" in reading) return reading;

  const { features } = reading.value;
  const twice = features.find((feature, index) => features.findIndex((other) => other.id === feature.id) < index);
  return twice ? { flaw: `two features have the id ${quote(twice.id)}` } : { value: features };
}

export function pickIn({ loop }: Task, report: AgentReport | undefined): ValueOrFlaw<string> {
  const reading = read(picking, report);
  if ("flaw" in reading) return reading;

  const { feature } = reading.value;
  const isOpen = unmarked(loop).some((each) => each.id === feature);
  return isOpen ? { value: feature } : { flaw: `it picked ${quote(feature)}, which is no feature that remains` };
}

export function proofIn(task: Task, report: AgentReport | undefined): ValueOrFlaw<FeatureProof> {
  const reading = read(naming, report);
  if ("flaw" in reading) return reading;

  const { check, tests } = reading.value;
  const names = requiredChecks(task);
  if (!names.includes(check))
    return { flaw: `${quote(check)} is no check of this task, whose checks are ${listOf(names, 20)}` };

  const taken = new Set([...task.loop.marks.values()].flatMap((proof) => (proof?.check === check ? proof.tests : [])));
  const isNew = tests.some((test) => !taken.has(test));
  return isNew ? reading : { flaw: "each of its tests proves another feature already, so it needs one of its own" };
}

/** The tests for the feature in hand: its earlier ones, its contract's or, where no contract is made, its executor's. */
export function readProofInHand(task: Task): ValueOrFlaw<FeatureProof | undefined> {
  const { contract, results, loop } = task;
  if (loop.regressed.has(loop.current ?? "")) return { value: loop.regressed.get(loop.current ?? "") };

  const stages = loopOf(contract);
  const stage = stages.find((each) => has(each, "contract")) ?? stages.find((each) => has(each, "proof"));
  const report = results.get(stage?.name ?? "")?.report;
  return report?.check === undefined && report?.tests === undefined ? { value: undefined } : proofIn(task, report);
}

export function proofInHand(task: Task): FeatureProof | undefined {
  const reading = readProofInHand(task);
  return "value" in reading ? reading.value : undefined;
}
