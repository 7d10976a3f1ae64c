import { runAll } from "../../evidence/checks/run-all.ts";
import { answerData, factData } from "../../facts/data.ts";
import { type Actor, type Fact, type LinkType, REVIEW_PREFIX } from "../../facts/fact.ts";
import { graphOf, judgeGraph, judgeNow, namedIn } from "../../facts/graph.ts";
import { historyOf } from "../../facts/history.ts";
import { importRemarks } from "../../facts/import.ts";
import { readProbes } from "../../facts/probes.ts";
import { type Filter, listFacts } from "../../facts/query.ts";
import { type Draft, judgeOne, knownFact, linkFacts, renewFact } from "../../facts/record.ts";
import { allLinksTo, factById, factsAbout } from "../../facts/records.ts";
import { MAX_REVIEW_BYTES, readReview } from "../../facts/reviews/read.ts";
import { type FactState, isLive, type Judged } from "../../facts/state.ts";
import { type FactStore, openFactStore } from "../../facts/store.ts";
import { describeAnswer, describeFact, factLine } from "../../facts/text.ts";
import { agentOf } from "../../hosts/agent-shell.ts";
import { identify } from "../../session/actor.ts";
import { addFor, answerTo, briefFor, show, validateFor } from "../../session/asking.ts";
import { repoOf } from "../../session/open-repo.ts";
import { commandRequest } from "../../shell/own-request.ts";
import { cardData } from "../../tasks/card.ts";
import { counted } from "../../text/numbers.ts";
import { plain } from "../../text/plain.ts";
import { describeError } from "../../workspace/user-files.ts";
import { sourceAt } from "../terminal/input.ts";
import { invocation } from "../terminal/invocation.ts";
import { currentWorktree, type Report } from "../terminal/report.ts";

/** Gives a command the facts and its caller. */
async function withFacts(
  access: "read" | "write",
  work: (factStore: FactStore, actor: Actor) => Promise<Report>,
): Promise<Report> {
  const worktree = currentWorktree();
  const { actor } = identify(worktree, {
    ownRequest: commandRequest(invocation().args),
    from: agentOf(process.env),
  });
  const options = { mayRun: true, create: access === "write", showsLines: actor.kind === "person" };
  const report = await work(openFactStore(repoOf(worktree), options), actor);
  return { ...report, lines: report.lines.flatMap((line) => line.split("\n")) };
}

export function add(draft: Draft): Promise<Report> {
  return withFacts("write", async (factStore, actor) => {
    const { judged, rivals, lines } = await addFor(factStore, actor, draft, process.cwd());
    return { data: { ...factData(judged), conflicts: rivals.map(({ fact }) => fact.id) }, lines };
  });
}

export function get(subject: string, filter: Filter): Promise<Report> {
  return withFacts("read", async (factStore, actor) => {
    const answer = await answerTo(factStore, actor, subject, filter);
    return { data: answerData(answer), lines: describeAnswer(answer), exitCode: answer.fact ? 0 : 1 };
  });
}

export function list(
  prefix: string,
  { state, all, limit }: { state?: FactState; all?: boolean; limit: number },
): Promise<Report> {
  return withFacts("read", async (factStore) => {
    const isWanted = (judged: Judged) => (state ? judged.state === state : all === true || judged.state !== "archived");
    const { facts, more } = await listFacts(factStore, { prefix }, limit, isWanted);
    const lines = facts
      .toReversed()
      .map((judged) => factLine(judged) + (judged.reason ? `\n  ${plain(judged.reason, 240)}` : ""));
    const closing = [...reviewSummary(facts), ...(more ? [`These are the latest ${limit}. --limit shows more.`] : [])];
    return {
      data: { facts: facts.map(factData), more },
      lines: facts.length > 0 ? [...lines, ...closing] : ["No such facts are recorded."],
    };
  });
}

function reviewSummary(facts: readonly Judged[]): string[] {
  const findings = facts.filter(({ fact }) => fact.review);
  const changed = findings.filter(({ state }) => state === "stale").length;
  return findings.length > 0
    ? [
        `${counted(findings.length, "review finding")}: ${findings.filter(isLive).length} untouched, ${changed} changed since.`,
      ]
    : [];
}

export function link(source: string, type: LinkType, target: string): Promise<Report> {
  return withFacts("write", async (factStore, actor) => {
    const made = linkFacts(factStore, source, type, target, actor);
    const from = await judgeOne(factStore, knownFact(factStore, source));
    const to = await judgeOne(factStore, knownFact(factStore, target));
    return {
      data: { type, source: factData(from), target: factData(to) },
      lines: [`${made.source} (${from.state}) ${type} ${made.target} (${to.state})`],
    };
  });
}

export function validate(id: string, confidence: number | undefined): Promise<Report> {
  return withFacts("write", async (factStore, actor) => {
    const { judged, refusal, lines } = await validateFor(factStore, actor, id, confidence);
    return { data: { ...factData(judged), refusal: refusal ?? null }, lines, exitCode: refusal ? 1 : 0 };
  });
}

/** An id names one fact, and a subject all that have it. */
function factsNamed({ database }: FactStore, name: string): Fact[] {
  const fact = factById(database, name.trim().toLowerCase());
  const facts = fact ? [fact] : factsAbout(database, name.trim());
  if (facts.length === 0)
    throw new Error(`No fact has the id or subject "${plain(name)}". \`holdstrue fact list\` shows them.`);
  return facts;
}

/** Reads a fact's probes and runs its checks now. With new evidence, it records the claim again in the old one's place. */
export function verify(name: string, evidence: readonly string[] | undefined): Promise<Report> {
  return withFacts(evidence ? "write" : "read", async (factStore, actor) => {
    const { repo, database } = factStore;
    const facts = factsNamed(factStore, name);
    const graph = graphOf(database, facts);
    const checks = repo.config.checks.filter((check) => namedIn(graph, "check").includes(check.name));
    const by =
      actor.kind === "person" ? ({ kind: "person" } as const) : ({ kind: "agent", ...agentOf(process.env) } as const);
    await runAll(repo, checks, factStore.now, { by, signal: new AbortController().signal });
    await readProbes(factStore, namedIn(graph, "probe"), true);

    const verdicts = judgeGraph(factStore, graph);
    const all = facts.flatMap(({ id }) => verdicts.get(id) ?? []);
    const [latest = all[0]] = [...all.filter(isLive), ...all.filter(({ state }) => state !== "archived")];
    if (!latest) throw new Error(`"${plain(name)}" could not be judged.`);

    const judged = evidence ? await renewFact(factStore, latest, verdicts, evidence, actor, process.cwd()) : latest;
    show(factStore, actor, [judged]);
    return { data: factData(judged), lines: describeFact(judged), exitCode: isLive(judged) ? 0 : 1 };
  });
}

export function why(name: string): Promise<Report> {
  return withFacts("read", async (factStore) => {
    const facts = factsNamed(factStore, name);
    const verdicts = await judgeNow(factStore, facts);
    const histories = facts
      .flatMap(({ id }) => verdicts.get(id) ?? [])
      .map((judged) => historyOf({ ...judged, to: allLinksTo(factStore.database, judged.fact.id) }, verdicts));
    return {
      data: { facts: histories.map(({ data }) => data) },
      lines: histories.flatMap(({ lines }) => ["", ...lines]).slice(1),
    };
  });
}

export function importFile(file: string): Promise<Report> {
  return withFacts("write", async (factStore, actor) => {
    const review = readReviewFile(file);
    const { added, known, resolved, settled, unplaced } = importRemarks(factStore, review.remarks, actor);
    const skipped = [...review.skipped, ...settled, ...unplaced];
    const verdicts = await judgeNow(factStore, [...added, ...known]);
    const facts = [...added, ...known].flatMap(({ id }) => verdicts.get(id) ?? []);
    return {
      data: {
        format: review.format,
        added: added.length,
        known: known.length,
        resolved: resolved.length,
        skipped,
        facts: facts.map(factData),
      },
      lines: [
        ...skipped.map(({ where, reason }) => `Skipped ${plain(where)}: ${plain(reason, 300)}`),
        `Imported ${counted(added.length, "finding")}${known.length > 0 ? `; ${known.length} had been already` : ""}.`,
        ...(resolved.length > 0 ? [`Archived ${counted(resolved.length, "finding")} as resolved.`] : []),
        ...reviewSummary(facts).map(
          (line) => `${line} \`holdstrue fact list ${REVIEW_PREFIX.slice(0, -1)}\` says which.`,
        ),
      ],
      exitCode: facts.length === 0 && unplaced.length > 0 ? 1 : 0,
    };
  });
}

function readReviewFile(file: string): ReturnType<typeof readReview> {
  const { name, bytes } = sourceAt(file, MAX_REVIEW_BYTES);
  try {
    return readReview(bytes);
  } catch (cause) {
    throw new Error(`${name}: ${describeError(cause)}`, { cause });
  }
}

export function brief(topics: readonly string[], budget: number | undefined): Promise<Report> {
  return withFacts("read", async (factStore, actor) => {
    const { text, tokens, facts, doubts, omitted, tasks } = await briefFor(factStore, actor, topics, budget);
    const stale = doubts.map(({ fact: { id, subject }, state, reason }) => ({ id, subject, state, reason }));
    return {
      data: { text, tokens, facts: facts.map(factData), stale, omitted, tasks: tasks.map(cardData) },
      lines: [text],
    };
  });
}
