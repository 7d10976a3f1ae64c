import { CONFIG_FILE, type Config } from "../../config/config.ts";
import { checkedLibrary } from "../../runner/project.ts";
import { trustConfig } from "../../setup/trust.ts";
import { listOf } from "../../text/plain.ts";
import { redact } from "../../text/secrets.ts";
import { currentWorktree, type Report } from "../terminal/report.ts";

export const NOT_FROM_AN_AGENT = `An agent's shell cannot trust ${CONFIG_FILE}. A person must read it and run \`holdstrue trust\` in their own terminal.`;

export function trust(): Report {
  const outcome = trustConfig(currentWorktree(), checkedLibrary);
  if ("problem" in outcome) throw new Error(outcome.problem);
  if (!outcome.trusted) throw new Error(NOT_FROM_AN_AGENT);

  const { config, filters, files } = outcome;
  const commands = [...describeChecks(config), ...describeProbesAndAgents(config), ...describeSettings(config)];
  return {
    data: { trusted: true, checks: checksData(config), files, filters },
    lines: [
      ...(commands.length > 0
        ? ["Trusted. These commands may now run:", ...commands]
        : ["Trusted. The config has no checks."]),
      ...(files.length > 0 ? ["Tasks may now use:", ...files.map((file) => `  ${file}`)] : []),
      ...describeFilters(filters),
    ],
  };
}

export function describeFilters(filters: readonly string[]): string[] {
  return filters.length > 0 ? [`Git may run these of its config: ${listOf(filters, filters.length)}`] : [];
}

export function checksData({ checks }: Config): object[] {
  return checks.map(({ name, run, cwd, when }) => ({ name, run: redact(run), cwd: cwd || ".", when }));
}

/** Shows each command whole, since this is what a person agrees to. So do the two functions below. */
export function describeChecks({ checks }: Config): string[] {
  const width = Math.max(0, ...checks.map(({ name }) => name.length));
  return checks.flatMap(({ name, run, cwd, when }) => {
    const notes = [...(cwd === "" ? [] : [`in ${cwd}`]), ...(when === "stop" ? [] : [`when: ${when}`])];
    const lines = `${run}${notes.length > 0 ? `  (${notes.join(", ")})` : ""}`.split("\n");
    return lines.map((line, index) => `  ${(index === 0 ? name : "").padEnd(width)}  ${line}`);
  });
}

export function describeProbesAndAgents({ probes, agents = [] }: Config): string[] {
  const commands = [
    ...probes.map(({ name, run }) => `probe ${name}: ${run}`),
    ...agents.map(({ name, command, host = name, args, allow }) => {
      const permitted = allow.length > 0 ? `, which may also use ${allow.join(", ")}` : "";
      return `agent ${name}: ${command ?? [host, ...args].join(" ") + permitted}`;
    }),
  ];
  return commands.flatMap((text) => text.split("\n").map((line) => `  ${line}`));
}

/** These lines need no heading, since each says when it applies. */
export function describeSettings({ sandbox, scratch, verify, setup, notify }: Config): string[] {
  return [
    ...(setup === undefined ? [] : `In each new worktree of a task: ${setup}`.split("\n")),
    ...(sandbox === undefined ? [] : [`Each runs behind: ${sandbox}`]),
    ...(scratch?.secrets.length ? [`Earlier code may run with these secrets: ${scratch.secrets.join(", ")}`] : []),
    ...(notify === undefined ? [] : `At a gate or a task's end, outside any sandbox: ${notify}`.split("\n")),
    ...(verify === "run" ? ["At a stop the checks run outside the host's sandbox (verify: run)."] : []),
  ];
}
