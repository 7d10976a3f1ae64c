/** What happened to a task, and why. */

import { describeActor } from "../facts/text.ts";
import { counted } from "../text/numbers.ts";
import { listOf, plain } from "../text/plain.ts";
import { iso } from "../text/time.ts";
import { describeSpending } from "./card.ts";
import type { Logged } from "./chain.ts";
import { denialsIn, describeDenial } from "./denials.ts";
import type { Correction, Payload, Spending, TaskEvent } from "./events.ts";

interface Log<Payload> {
  readonly events: readonly Logged<Payload>[];
}

export function traceData<Payload>({ events }: Log<Payload>): object[] {
  return events.map(({ number, at, actor, device, hash, payload }) => ({
    number,
    at: iso(at),
    actor,
    device,
    hash,
    ...payload,
  }));
}

export function traceLines<Payload>(
  { events }: Log<Payload>,
  describe: (event: Logged<Payload>) => string[],
): string[] {
  return events.flatMap((event) => {
    const [first, ...rest] = describe(event);
    const lead = `${String(event.number).padStart(4)}  ${iso(event.at).slice(0, 19).replace("T", " ")}  `;
    return [`${lead}${first}`, ...rest.map((line) => `${" ".repeat(lead.length)}${line}`)];
  });
}

const took = ({ time, cost = 0, tokens = 0 }: Spending) => describeSpending({ time, cost, tokens });

function describeCorrection({ set, first, reopens }: Correction): string[] {
  return [
    ...Object.entries(set).map(([key, value]) => `  ${key} = ${plain(value, 300)}`),
    ...(first.length > 0 ? [`  goes first: ${first.join(", ")}`] : []),
    ...(reopens.length > 0 ? [`  reopens: ${reopens.join(", ")}`] : []),
  ];
}

export function deniedLines(payload: Payload): string[] {
  return denialsIn(payload).map((denial) => `  denied: ${describeDenial(denial)}`);
}

/** The first line says what happened. */
export function describeEvent({ actor, payload }: TaskEvent): string[] {
  const by = actor.kind === "runner" ? "" : ` by ${describeActor(actor)}`;
  switch (payload.type) {
    case "created":
      return [`created${by}, on ${payload.base.slice(0, 9)}, with the workflow ${payload.contract.name}`];
    case "started":
      return [`run started${by}${payload.retry ? ", with the budgets renewed" : ""}`];
    case "repinned":
      return [`the checks were pinned anew${by}: ${listOf(payload.checks.map(({ name }) => name))}`];
    case "vetted":
      return payload.failures.length > 0
        ? payload.failures.map(({ check, summary }) => `the base is already red: check ${check} ${summary}`)
        : ["the worktree is ready, and no check fails on the base"];
    case "rebased":
      return [
        `the base has moved to ${payload.base.slice(0, 9)}; its own diff ${payload.isSame ? "is the same" : "changes"}`,
      ];
    case "attempted":
      return [`${payload.stage}: ${payload.agent} begins${payload.model ? `, on ${payload.model}` : ""}`];
    case "returned": {
      const { stage, agent, changed, report, facts } = payload;
      return [
        `${stage}: ${agent} ended after ${took(payload)}; ${counted(changed.length, "file")} changed`,
        ...(report?.summary ? [`  it says: ${plain(report.summary, 300)}`] : []),
        ...deniedLines(payload),
        ...facts.map(({ id, subject }) => `  fact ${id}: ${subject}`),
      ];
    }
    case "interrupted":
      return [
        `${payload.stage}: interrupted, as ${payload.cause}. The attempt does not count.`,
        ...deniedLines(payload),
      ];
    case "checked":
      return payload.receipts.map(({ check, summary }) => `check ${check}: ${summary}`);
    case "examined":
      return [`${payload.stage}: ready for its auditor`];
    case "passed":
      return [`${payload.milestone.name}: passed`, ...payload.milestone.evidence.map((line) => `  ${line}`)];
    case "failed": {
      const { stage, type, cause, impact, route, next } = payload.failure;
      return [
        `${stage}: failed (${type})`,
        `  cause: ${cause}`,
        `  impact: ${impact}`,
        `  route: ${route}`,
        `  next: ${next}`,
      ];
    }
    case "lapsed":
      return [`${payload.stage}: no longer holds, as ${payload.cause}`];
    case "expired":
      return ["idle for longer than its lifespan, so all is verified again"];
    case "asked":
      return [`${payload.gate.stage}: the gate is open. ${payload.gate.question}`];
    case "approved":
      return [`${payload.stage}: approved${by}${payload.option ? `, with the option ${payload.option.id}` : ""}`];
    case "rejected":
      return [`${payload.stage}: rejected${by}`];
    case "amended":
      return [`corrected${by}: ${plain(payload.text, 1000)}`, ...describeCorrection(payload)];
    case "reapplied":
      return ["the correction takes effect on what was done elsewhere meanwhile", ...describeCorrection(payload)];
    case "proposed":
      return ["constraints proposed", ...describeCorrection(payload)];
    case "listed":
      return [`${counted(payload.features.length, "feature")} listed`];
    case "picked":
      return [`feature ${payload.feature}: picked`];
    case "marked":
      return [`feature ${payload.feature}: passed${payload.proof ? `, by ${listOf(payload.proof.tests)}` : ""}`];
    case "regressed":
      return [`feature ${listOf(payload.features)}: regressed, as ${payload.cause}`];
    case "surveyed":
      return ["every feature's mark was held against the files"];
    case "merging":
      return [
        `merging the work of ${listOf(payload.tasks)}; its own diff ${payload.isSame ? "is the same" : "changes"}`,
        ...(payload.contracts.length > 0
          ? [`  a contract that it rests on has changed: ${listOf(payload.contracts)}`]
          : []),
        ...(payload.reopens.length > 0 ? [`  reopens: ${payload.reopens.join(", ")}`] : []),
      ];
    case "merged":
      if (payload.isAbandoned) return ["the merge is undone, as its files were edited"];
      return ["merged", ...payload.displaced.map((path) => `  an ignored file stood in its way, and is now ${path}`)];
    case "committed":
      return [`committed ${payload.commit.slice(0, 9)}`];
    case "delivered":
      return [`delivered ${payload.commit.slice(0, 9)}, with ${counted(payload.files.length, "file")} changed`];
    case "rewound":
      return [`a fork was settled${by}: it goes on from event ${payload.to}`];
    case "cancelled":
      return [`cancelled${by}${payload.reason ? `: ${payload.reason}` : ""}`];
  }
}
