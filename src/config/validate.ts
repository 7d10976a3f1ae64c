import { posix } from "node:path";
import { distance } from "fastest-levenshtein";
import type { Source, Validated } from "./cache.ts";
import {
  type Check,
  type Config,
  DEFAULT_CONFIG,
  DEFAULT_PROBE_TIMEOUT_MS,
  DEFAULT_TIMEOUT_MS,
  type Probe,
} from "./config.ts";
import { parseDuration } from "./duration.ts";
import { parseConfig } from "./parse.ts";
import type { Policy } from "./policy.ts";
import { listIn } from "./rules.ts";
import { type CheckEntry, type ConfigFile, checkSchema, type ProbeEntry, probeSchema } from "./schema.ts";
import { suggestion } from "./suggestion.ts";
import { overrideTasks } from "./validate-tasks.ts";
import type { Parsed } from "./yaml.ts";

/** Later sources override earlier ones. A problem is one line with the file, the line and the cause. */
export function validateConfig(sources: readonly Source[]): Validated {
  let config: Config = DEFAULT_CONFIG;
  const checks = new Map<string, CheckEntry>();
  const probes = new Map<string, ProbeEntry>();

  for (const source of sources) {
    const parsed = parseConfig(source);
    if ("problem" in parsed) return parsed;

    const { file } = parsed;
    const problem = merge("check", checks, file.checks, parsed) ?? merge("probe", probes, file.probes, parsed);
    if (problem) return { problem };

    const forTasks = overrideTasks(config, parsed);
    if ("problem" in forTasks) return forTasks;

    const unknown = forTasks.tasks?.environment.find((name) => !probes.has(name));
    if (unknown !== undefined) {
      const cause = `"tasks.environment" names no probe "${unknown}". ${suggestion(unknown, [...probes.keys()], "probes")}`;
      return { problem: parsed.problemAt(["tasks", "environment"], cause) };
    }

    const { stop, verify = config.verify, sandbox = config.sandbox, background = config.background } = file;
    const budget = stop === "strict" || stop === "off" ? stop : (parseDuration(stop ?? "") ?? config.stop);
    const facts = {
      ...config.facts,
      ...file.facts,
      lapse: parseDuration(file.facts?.lapse ?? "", Number.MAX_SAFE_INTEGER) ?? config.facts.lapse,
    };
    config = {
      ...config,
      policy: override(config.policy, file),
      facts,
      stop: budget,
      background: background === true ? undefined : background,
      verify,
      sandbox,
      ...(file.scratch && { scratch: { secrets: [file.scratch.secrets].flat() } }),
      ...forTasks,
    };
  }
  return {
    config: {
      ...config,
      checks: [...checks].map(([name, entry]) => checkOf(name, entry)),
      probes: [...probes].map(([name, entry]) => probeOf(name, entry)),
    },
  };
}

function override(policy: Policy, { inform, govern = {}, collect = policy.collect }: ConfigFile): Policy {
  const verdicts = typeof govern === "boolean" ? { reuse: govern, nudge: govern, hold: govern } : govern;
  const { reuse = policy.reuse, nudge = policy.nudge, hold = policy.hold } = verdicts;
  const everyStep = inform === undefined ? policy.everyStep : inform === "every-step";
  return {
    inform: inform === undefined ? policy.inform : inform !== false,
    reuse,
    nudge,
    hold,
    ...(everyStep && { everyStep }),
    ...(collect === false && { collect }),
  };
}

/** Returns the first problem, if there is one. */
function merge<Entry extends { run?: string }>(
  kind: "check" | "probe",
  entries: Map<string, Entry | { run: string }>,
  named: Readonly<Record<string, Entry | string | false>> | undefined,
  { problemAt }: Parsed<ConfigFile>,
): string | undefined {
  for (const [name, written] of Object.entries(named ?? {})) {
    const path = [`${kind}s`, name];
    // Such a line has lost its indent, and would run a pattern or a time as a command.
    if (name in (kind === "check" ? checkSchema : probeSchema).shape && typeof written === "string")
      return problemAt(path, `"${name}" is a key of a ${kind}. Indent it below the ${kind}'s name.`);
    if (written === false) {
      entries.delete(name);
      continue;
    }

    const entry = { ...entries.get(name), ...(typeof written === "string" ? { run: written } : written) };
    const near = [...entries.keys()].find((known) => distance(name, known) <= 2);
    if (entry.run === undefined)
      return problemAt(
        path,
        `"${path.join(".")}" has no "run". ${near ? `Did you mean "${near}"?` : "Add its command."}`,
      );
    entries.set(name, entry);
  }
  return undefined;
}

function probeOf(name: string, { ttl = 0, timeout = "", ...entry }: ProbeEntry): Probe {
  const { run, cwd } = checkOf(name, entry);
  return {
    name,
    run,
    cwd,
    timeout: parseDuration(timeout) ?? DEFAULT_PROBE_TIMEOUT_MS,
    ttl: parseDuration(ttl, Number.MAX_SAFE_INTEGER) ?? 0,
  };
}

function checkOf(name: string, entry: CheckEntry): Check {
  const { run = "", cwd = ".", inputs, outputs, timeout = "", report, also, when = "stop", related } = entry;
  return {
    name,
    run: run.trim(),
    cwd: posix.normalize(cwd.trim().replaceAll("\\", "/")).replace(/^\.\/?$|\/$/, ""),
    inputs: listIn(inputs),
    outputs: listIn(outputs),
    timeout: parseDuration(timeout) ?? DEFAULT_TIMEOUT_MS,
    report: report?.trim(),
    also: listIn(also),
    when,
    related: related?.trim(),
  };
}
