import { Argument, type Command, InvalidArgumentError, Option } from "commander";
import { parseDuration } from "../../config/duration.ts";
import { LINK_TYPES, type LinkType } from "../../facts/fact.ts";
import type { Filter } from "../../facts/query.ts";
import { type FactState, STATES } from "../../facts/state.ts";
import { positive, repeated } from "../arguments.ts";
import { type Report, reporting } from "../terminal/report.ts";

type Facts = typeof import("./fact.ts");

interface AddOptions {
  readonly evidence?: string[];
  readonly dependsOn?: string[];
  readonly overrides?: string[];
  readonly refines?: string[];
  readonly confidence?: number;
}

const EVIDENCE = "PATH:A-B, PATH, check:NAME, probe:NAME, spec:PATH, commit:REV, fact:ID or person; may be repeated";

export function addFactCommands(root: Command): void {
  /** The facts' code is loaded here, so that the other commands do not wait for it. */
  const reports = <Options>(
    command: Command,
    report: (facts: Facts, args: string[], options: Options) => Promise<Report>,
  ) => reporting<Options>(command, async (args, options) => report(await import("./fact.ts"), args, options));
  const fact = root.command("fact").description("record conclusions with their evidence, and ask which still hold");

  reports<AddOptions>(
    fact
      .command("add <subject> <claim>")
      .description("record a fact")
      .option("--evidence <reference>", EVIDENCE, repeated)
      .option("--depends-on <id>", "a fact that it rests on", repeated)
      .option("--overrides <id>", "a fact that it replaces", repeated)
      .option("--refines <id>", "a fact that it adds detail to", repeated)
      .option("--confidence <number>", "from 0 to 1 (default: 0.8)", fraction),
    (facts, [subject = "", claim = ""], { evidence, confidence, dependsOn, overrides, refines }) =>
      facts.add({ subject, claim, evidence, confidence, links: { depends_on: dependsOn, overrides, refines } }),
  );
  reports<Filter>(
    fact
      .command("get <subject>")
      .description("the best fact that holds now")
      .option("--verified", "only verified facts")
      .option("--since <time>", "only facts recorded since this date, or within this time, such as 7d", moment)
      .option("--until <time>", "only facts recorded before it", moment),
    (facts, [subject = ""], filter) => facts.get(subject, filter),
  );
  reports<{ state?: FactState; all?: boolean; limit: number }>(
    fact
      .command("list [prefix]")
      .description("facts with their states, or those whose subject starts with this")
      .addOption(new Option("--state <state>", "only those in this state").choices(STATES))
      .option("--all", "add archived facts")
      .option("--limit <count>", "how many of the latest", positive, 1000),
    (facts, [prefix = ""], options) => facts.list(prefix, options),
  );
  reports(
    fact
      .command("link")
      .description("say how one fact bears on another")
      .argument("<id>")
      .addArgument(new Argument("<type>", LINK_TYPES.join(", ")).argParser(linkType))
      .argument("<other>"),
    (facts, [source = "", type = "", target = ""]) => facts.link(source, linkType(type), target),
  );
  reports<{ confidence?: number }>(
    fact
      .command("validate <id>")
      .description("confirm a fact that you have checked yourself")
      .option("--confidence <number>", "from 0 to 1 (default: 0.9)", fraction),
    (facts, [id = ""], { confidence }) => facts.validate(id, confidence),
  );
  reports<{ evidence?: string[] }>(
    fact
      .command("verify <id>")
      .description("read a fact's probes and run its checks now")
      .option("--evidence <reference>", "record its claim again, on this evidence", repeated),
    (facts, [name = ""], { evidence }) => facts.verify(name, evidence),
  );
  reports(
    fact.command("why <id>").description("a fact's evidence and history; or those of all with this subject"),
    (facts, [name = ""]) => facts.why(name),
  );
  reports(
    fact
      .command("import <file>")
      .description("record review findings: GitHub's JSON, SARIF or path:line: text; - is stdin"),
    (facts, [file = ""]) => facts.importFile(file),
  );

  reports<{ budget?: number }>(
    root
      .command("brief [topic...]")
      .description("what a fresh context should start from; facts on these subjects or paths come first")
      .option("--budget <tokens>", "the most that it may take (default: 1000)", positive),
    (facts, topics, { budget }) => facts.brief(topics, budget),
  );
}

function fraction(value: string): number {
  if (!/^(0?\.\d+|0|1(\.0*)?)$/.test(value))
    throw new InvalidArgumentError("It must be a number from 0 to 1, such as 0.9");
  return Number(value);
}

function linkType(value: string): LinkType {
  const type = LINK_TYPES.find((each) => each === value.toLowerCase().replace("-", "_"));
  if (!type) throw new InvalidArgumentError(`It must be one of ${LINK_TYPES.join(", ")}`);
  return type;
}

function moment(value: string): number {
  const ago = /[a-z]$/.test(value) ? parseDuration(value, Infinity) : undefined;
  const time = ago === undefined ? (/^\d{4}-\d\d-\d\d/.test(value) ? Date.parse(value) : Number.NaN) : Date.now() - ago;
  if (Number.isNaN(time))
    throw new InvalidArgumentError("It must be a date such as 2026-01-31, or a time ago such as 7d");
  return time;
}
