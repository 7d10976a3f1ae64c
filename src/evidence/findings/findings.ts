import { digest } from "../../basis/digest.ts";
import type { Tree } from "../../basis/tree.ts";
import { type Check, CONFIG_FILE } from "../../config/config.ts";
import type { NamedCheck } from "../../config/trust.ts";
import { messageOf, orUndefined } from "../../text/errors.ts";
import { counted } from "../../text/numbers.ts";
import { listOf, plain, quote } from "../../text/plain.ts";
import { redact } from "../../text/secrets.ts";
import type { Repo } from "../../tree/repo.ts";
import type { Scan } from "../../tree/scan.ts";
import { definitionOf } from "../checks/receipt.ts";
import type { Judge, Standing } from "../checks/standing.ts";
import { editsBehind } from "../project/behind.ts";
import type { Start } from "../stop/start.ts";
import { mayDeclareTests, servesTests } from "../test-source/paths.ts";
import type { Weakening } from "../test-source/weakenings.ts";
import { type Past, pastOf } from "./past.ts";
import type { Doubt } from "./trials/doubt.ts";
import { type DoubtNote, noteOf, settled } from "./trials/trials.ts";
import { unhookedSince } from "./unhooked.ts";
import { examineWork, testersOf } from "./work.ts";

/** A reason to think that a check proves less than it did when the work began. */
export interface Finding {
  readonly kind:
    | "definition"
    | "script"
    | Weakening["kind"]
    | Doubt["kind"]
    | "count"
    | "exit"
    | "unhooked"
    | "unexamined";
  readonly message: string;
  readonly file?: string;
}

/** What comparing the files with the start showed. It is kept until either changes. */
interface Comparison {
  readonly version: 2;
  readonly key: string;
  readonly startTree: Tree;
  readonly byCheck: readonly (readonly [name: string, findings: readonly Finding[]])[];
  readonly doubts: readonly DoubtNote[];
}

/** With `awaitsTrials`, nothing is said by the text alone of what a trial is about to show. */
export type FindingsOf = (standing: Standing, awaitsTrials?: boolean) => Finding[];

const FILE = "findings.json";

/** If the files cannot be compared, that is itself a finding. */
export function findingsFor(repo: Repo, present: Scan, judge: Judge, start: Start): FindingsOf {
  try {
    const { startTree, byCheck, doubts } = comparisonWith(repo, start, present, judge);
    const unhooked = unhookedSince(repo, start);

    return (standing, awaitsTrials) => [
      ...(byCheck.find(([name]) => name === standing.check.name)?.[1] ?? []),
      ...doubts
        .filter((note) => isAbout(note, standing))
        .flatMap(
          (note) => settled(repo, judge, standing.check, note, present.tree) ?? (awaitsTrials ? [] : note.byText),
        ),
      ...ofReceipts(standing, judge, startTree, start.at),
      ...unhooked,
    ];
  } catch (error) {
    const cause = messageOf(error);
    return () => [{ kind: "unexamined", message: `not compared with the start of the work: ${plain(cause, 200)}` }];
  }
}

/** The doubts of these checks that no trial has settled on the present files. */
export function openDoubts(repo: Repo, present: Scan, judge: Judge, start: Start, checks: readonly NamedCheck[]) {
  const notes = (checks.length > 0 && orUndefined(() => comparisonWith(repo, start, present, judge).doubts)) || [];
  return checks.flatMap((check) =>
    notes.filter((note) => isAbout(note, judge.standingOf(check)) && !settled(repo, judge, check, note, present.tree)),
  );
}

/** A suppression matters only to a pass. */
function isAbout({ check, kind }: DoubtNote, standing: Standing): boolean {
  return check === standing.check.name && (kind !== "suppression" || standing.status === "passed");
}

/** What decides how much a check proves, and when it is asked to. */
export function definitionsOf(checks: readonly Check[]): [name: string, definition: string][] {
  return checks.map((check) => [check.name, `${definitionOf({ ...check, run: redact(check.run) })} ${check.when}`]);
}

function comparisonWith(repo: Repo, start: Start, present: Scan, judge: Judge): Comparison {
  const { evidenceStore, config } = repo;
  const testers = testersOf(repo, judge, start);
  const key = digest(JSON.stringify([start, present.tree, config.checks, config.key, testers]));
  const kept = evidenceStore.readRecord<Comparison>(FILE, 2);
  if (kept?.key === key) return kept;

  const past = pastOf(repo, start, present);
  const redefined = ofDefinitions(repo, start, past);
  const behind = config.checks.map((check) => [
    ...redefined(check.name),
    ...(past.changes.length > 0 ? ofScripts(check, past) : []),
  ]);
  const unknownBehind = unknownAmong(past, () => true);
  const { findings, concerns, doubts } = examineWork(repo, present, past, testers);
  const ofTests = [
    ...findings,
    ...unknownAmong(past, (path) => servesTests(path) || mayDeclareTests(path)).filter(
      ({ file }) => !unknownBehind.some((each) => each.file === file),
    ),
  ];
  const comparison: Comparison = {
    version: 2,
    key,
    startTree: past.tree,
    byCheck: config.checks.map((check, index) => [
      check.name,
      [...(behind[index] ?? []), ...unknownBehind, ...ofTests.filter(({ file = "" }) => concerns(check, file))],
    ]),
    doubts: doubts.map(noteOf),
  };
  // What could not be had may be there the next time, after a fetch or a `trust`.
  if (past.unknown.size === 0) evidenceStore.writeRecord(FILE, comparison);
  return comparison;
}

function unknownAmong({ unknown }: Past, isWanted: (path: string) => boolean): Finding[] {
  return [...unknown].filter(isWanted).map((file) => ({
    kind: "unexamined",
    file,
    message: `${plain(file)} changed, and was not compared, as its earlier text is not to be had here`,
  }));
}

function ofDefinitions(repo: Repo, start: Start, past: Past): (name: string) => Finding[] {
  const { checks } = repo.config;
  const [before, after] = start.definitions
    ? [new Map(start.definitions), new Map(definitionsOf(checks))]
    : sharedDefinitions(repo, past);
  const removed = [...before.keys()].filter((name) => !after.has(name) && !checks.some((each) => each.name === name));
  const finding = (message: string): Finding => ({ kind: "definition", message, file: CONFIG_FILE });

  return (name) => {
    const check = checks.find((each) => each.name === name);
    const edited = check?.doubt === "changed" || (before.has(name) && before.get(name) !== after.get(name));
    return [
      ...(check?.removed ? [finding(`it was taken out of ${CONFIG_FILE}, which nobody has trusted`)] : []),
      ...(edited && check && !check.removed
        ? [finding(`its definition in ${CONFIG_FILE} was edited; it runs ${quote(redact(check.run))}`)]
        : []),
      ...(removed.length > 0 ? [finding(`taken out of ${CONFIG_FILE}: ${listOf(removed)}`)] : []),
    ];
  };
}

/** Of the config that git tracks, then and now. One person's overrides are in neither. */
function sharedDefinitions(repo: Repo, past: Past): [Map<string, string>, Map<string, string>] {
  if (!past.changes.some(([path]) => path === CONFIG_FILE)) return [new Map(), new Map()];

  const definitionsIn = (text = "") => {
    const validated = repo.validateConfig([{ name: CONFIG_FILE, bytes: Buffer.from(text) }]);
    return "config" in validated ? new Map(definitionsOf(validated.config.checks)) : undefined;
  };
  const [before, after] = [past.before, past.after].map((files) => definitionsIn(files.read(CONFIG_FILE)));
  return before && after ? [before, after] : [new Map(), new Map()];
}

function ofScripts(check: Check, { before, after }: Past): Finding[] {
  return editsBehind(check, before, after).map(({ file, part, before: old, after: fresh }) => {
    const subject = part === undefined ? plain(file) : `${plain(part)} in ${plain(file)}`;
    const short = [old, fresh].every((text) => text && text.length <= 80 && !text.trim().includes("\n"));
    const how = short ? ` from ${quote(old?.trim() ?? "")} to ${quote(fresh?.trim() ?? "")}` : "";
    const verb = old === undefined ? "added" : fresh === undefined ? "removed" : "edited";
    return { kind: "script", file, message: `${subject} was ${verb}${how}` };
  });
}

function ofReceipts({ check, status, receipt }: Standing, judge: Judge, startTree: Tree, startedAt: number): Finding[] {
  if (status !== "passed" || !receipt) return [];

  const { tests } = receipt;
  if (tests && tests.failed > 0) {
    const names = tests.failing.length > 0 ? `: ${listOf(tests.failing)}` : "";
    return [{ kind: "exit", message: `it exited with 0 though ${counted(tests.failed, "test")} failed${names}` }];
  }

  if (receipt.isCutShort) return [{ kind: "exit", message: "it exited with 0 before the test runner had finished" }];
  if (tests?.skipped && tests.passed === 0)
    return [
      { kind: "count", message: `no test ran, and ${tests.skipped} ${tests.skipped === 1 ? "was" : "were"} skipped` },
    ];

  const earliest = judge
    .receiptsOf(check)
    .findLast(
      (each) =>
        each.startedAt >= startedAt && each.branch === receipt.branch && each.outcome === "passed" && each.tests,
    );
  const earlier = (judge.receiptOn(check, startTree) ?? earliest)?.tests;
  // A host may have cut the output of the agent's own run.
  if (earlier && !tests && receipt.by.kind !== "agent")
    return [{ kind: "exit", message: "it exited with 0, but no longer says how its tests did" }];

  const [then, now] = [earlier, tests].map((each) => each && each.passed + each.failed);
  // A runner that names only its failures has no count to fall.
  if (!earlier?.passed || then === undefined || now === undefined || now >= then) return [];
  return [{ kind: "count", message: `the count of tests that ran fell from ${then} to ${now}` }];
}
