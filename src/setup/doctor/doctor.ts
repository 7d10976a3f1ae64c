import { restore } from "../../cli/setup/doctor.ts";
import { currentWorktree, type Report } from "../../cli/terminal/report.ts";
import { isSwitchedOff } from "../../config/policy.ts";
import { PLUGIN_HOSTS } from "../../hosts/plugin/setups.ts";
import { SETUPS } from "../../hosts/settings/all.ts";
import type { Setup } from "../../hosts/settings/setup.ts";
import { faultFolders } from "../../session/live.ts";
import { repoOf } from "../../session/open-repo.ts";
import { type Fault, readFaults } from "../../store/faults.ts";
import { counted } from "../../text/numbers.ts";
import { ago } from "../../text/time.ts";
import { homeFolder } from "../../workspace/home.ts";
import type { Worktree } from "../../workspace/repository.ts";
import { describeError } from "../../workspace/user-files.ts";
import { examineHost, type Finding } from "./hooks.ts";
import { examinePlugin } from "./plugins.ts";
import { examineServer } from "./server.ts";
import { describeClock, describeData, describeDisk, describeLedger, RECENT_MS } from "./store.ts";

const MAX_FAULTS = 10;

export async function doctor(options: { restore?: boolean }): Promise<Report> {
  const worktree = currentWorktree();
  const { restored, lines = [] } = options.restore ? restore(worktree) : {};
  // These come first, since the hooks that are tried need a sound ledger.
  const ofStore = [
    examine("clock", () => describeClock(worktree)),
    examine("disk", () => describeDisk(worktree)),
    examine("ledger", () => describeLedger(worktree)),
    examine("data", () => describeData(worktree)),
  ];
  const examined = [
    ...SETUPS.map((setup) => examineSetup(worktree, setup)),
    ...PLUGIN_HOSTS.map((host) => examinePlugin(worktree, host)),
  ];
  const hosts = (await Promise.all(examined)).flat();
  const findings = [
    ...(isSwitchedOff(process.env)
      ? [{ name: "environment", ok: false, detail: "HOLDSTRUE_OFF switches everything off. Unset it." }]
      : []),
    ...(hosts.length > 0
      ? hosts
      : [{ name: "hooks", ok: false, detail: "None are set up here. Run `holdstrue init`." }]),
    examine("config", () => describeConfig(worktree)),
    ...ofStore,
  ];

  const faults = recentFaults(worktree);
  const ok = findings.every((finding) => finding.ok);
  return {
    data: { ok, findings, faults, restored },
    lines: [
      ...lines,
      ...findings.map(({ name, ok, detail }) => `${ok ? "ok  " : "FAIL"}  ${name}: ${detail}`),
      faults.length > 0 ? "Our latest faults, none of which stopped a call:" : "No faults in the last 7 days.",
      ...faults.map(({ at, source, message }) => `  ${ago(Date.parse(at))}, ${source}: ${message}`),
    ],
    exitCode: ok ? 0 : 1,
  };
}

/** A host that has none of our hooks is not expected to have the MCP server. */
async function examineSetup(worktree: Worktree, setup: Setup): Promise<Finding[]> {
  const hooks = await examineHost(worktree, setup);
  if (hooks.length === 0) return [];

  const server = await examineServer(worktree, setup).catch((error) => ({ ok: false, detail: describeError(error) }));
  return [...hooks, { name: `${setup.name} mcp`, ...server }];
}

function examine(name: string, describe: () => string): Finding {
  try {
    return { name, ok: true, detail: describe() };
  } catch (error) {
    return { name, ok: false, detail: describeError(error) };
  }
}

function describeConfig(worktree: Worktree): string {
  const { policy, problem, trusted, everTrusted, checks } = repoOf(worktree).config;
  if (problem) throw new Error(`${problem} Until then the last trusted config applies, and no check can pass.`);
  if (!trusted && (everTrusted || checks.length > 0))
    throw new Error("It is not trusted as it stands. Read it, then run `holdstrue trust`.");

  const off = Object.entries(policy).flatMap(([name, on]) => (on ? [] : [name]));
  return `valid; ${counted(checks.length, "check")}; ${off.length > 0 ? `switched off: ${off.join(", ")}` : "everything is on"}`;
}

function recentFaults(worktree: Worktree): Fault[] {
  const [store = [], user = []] = faultFolders(worktree, homeFolder()).map(readFaults);
  const inOtherRepository = ({ cwd, message }: Fault) =>
    !`${cwd}/`.startsWith(`${worktree.root}/`) && !message.includes("not in a git repository");
  return [...store, ...user.filter((fault) => !inOtherRepository(fault))]
    .filter(({ at }) => Date.now() - Date.parse(at) < RECENT_MS)
    .sort((a, b) => a.at.localeCompare(b.at))
    .slice(-MAX_FAULTS);
}
