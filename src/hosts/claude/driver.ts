import { tmpdir } from "node:os";
import { RESULT_TOOL } from "../../ledger/stub-text.ts";
import { thisProgram } from "../../program.ts";
import type { Assignment } from "../drivers/driver.ts";
import { drivenHooks, headlessDriver } from "../drivers/headless.ts";
import { type ModelError, modelFailure, retryUpdates } from "../drivers/model-failure.ts";
import { limitReached, type ProgressUpdate } from "../drivers/progress.ts";
import type { AgentOutcome } from "../drivers/supervise.ts";
import { type Fields, fieldsAt, isFields, listAt, numberAt, textAt, textsIn } from "../payload.ts";
import { personalLaunch, SERVER_NAME } from "../settings/server-command.ts";
import { isModEnabled, modForRun, WITHOUT_MOD, whyModIsIdle } from "./mod-loading.ts";
import { denialOf, permissionsFor, toolHooksFor, toolsFor } from "./permissions.ts";
import { proveInstalled } from "./proof-run.ts";
import { isSandboxed } from "./sandbox.ts";
import { claudeSetup } from "./setup.ts";

const LOG_IN = "claude auth login";

export const claudeDriver = headlessDriver({
  setup: claudeSetup,
  hooksAdvice: "Look for `disableAllHooks` or `allowManagedHooksOnly` in its settings.",
  sandboxes: isSandboxed,
  endWith: "SIGINT",
  whyNotCollecting,
  logIn: LOG_IN,
  args,
  reader,
});

async function whyNotCollecting(home: string): Promise<string | undefined> {
  const { cause } = await proveInstalled(home);
  return cause ?? whyModIsIdle({ cwd: tmpdir(), env: process.env }, home, argsOfMod);
}

function argsOfMod(folder: string): string[] {
  const { args, enabledPlugins } = modForRun(folder, thisProgram());
  return [...args, "--settings", JSON.stringify({ enabledPlugins })];
}

function args(assignment: Assignment, _: NodeJS.ProcessEnv, folder: string): string[] {
  const { access, program, allow, model, turns, cost, worktree, home, isolated } = assignment;
  // The tool that fetches an original would let an isolated agent read what others were shown.
  const collects = !isolated && (assignment.collect ?? isModEnabled(worktree.root, home));
  const mod = collects ? modForRun(folder, program) : WITHOUT_MOD;
  const hooks = drivenHooks(claudeSetup, assignment);
  const settings = {
    hooks: { ...hooks, PreToolUse: [...(hooks.PreToolUse ?? []), ...toolHooksFor(assignment)] },
    permissions: permissionsFor(assignment),
    enabledPlugins: mod.enabledPlugins,
    // Its memory would carry one attempt's beliefs into the next, with no basis.
    autoMemoryEnabled: false,
  };
  const server = { ...personalLaunch(...program), ...claudeSetup.server.options };
  const option = (name: string, value: string | number | undefined) => (value === undefined ? [] : [name, `${value}`]);

  return [
    ...["-p", "--output-format", "stream-json", "--verbose"],
    ...["--permission-mode", access === "write" ? "acceptEdits" : "dontAsk", "--permission-prompts", "none"],
    ...option("--tools", [...toolsFor(assignment), ...(collects ? [RESULT_TOOL] : [])].join()),
    ...option("--settings", JSON.stringify(settings)),
    ...option("--mcp-config", JSON.stringify({ mcpServers: { [SERVER_NAME]: server } })),
    ...(allow.some((rule) => rule.startsWith("mcp__")) ? [] : ["--strict-mcp-config"]),
    ...mod.args,
    ...option("--model", model),
    ...option("--max-turns", turns),
    ...option("--max-budget-usd", cost),
    ...assignment.args,
  ];
}

/** What one line tells, and a later one needs. */
interface Reading {
  /** When the usage limit ends that stops its requests, if one does. */
  resetsAt?: number;
  /** The inputs of its calls, by their ids. */
  readonly inputs: Map<unknown, Fields>;
}

function reader(): (line: Fields) => ProgressUpdate[] {
  const reading: Reading = { inputs: new Map() };
  return (line) => read(line, reading);
}

function read(line: Fields, reading: Reading): ProgressUpdate[] {
  if (line.type === "rate_limit_event") reading.resetsAt = resetIn(fieldsAt(line, "rate_limit_info"));
  if (line.type === "system" && line.subtype === "init")
    return [{ kind: "session", id: textAt(line, "session_id") ?? "" }];
  if (line.type === "system" && line.subtype === "api_retry") return readRetry(line);
  if (line.type === "system" && line.subtype === "permission_denied") return readDenial(line, reading);
  if (line.type === "user") return readResults(line, reading);
  if (line.type === "assistant") return readAnswer(line, reading);
  if (line.type !== "result") return [];

  const models = Object.values(fieldsAt(line, "modelUsage")).filter(isFields);
  const tokens = models.reduce((all, usage) => all + tokensIn(usage), 0);
  return [
    { kind: "total", usage: { cost: numberAt(line, "total_cost_usd"), tokens } },
    { kind: "result", outcome: outcomeOf(line, reading) },
  ];
}

function resetIn(limit: Fields): number | undefined {
  const seconds = numberAt(limit, "resetsAt");
  return seconds && limit.status === "rejected" && !limit.isUsingOverage ? seconds * 1000 : undefined;
}

/** It tries a refused login ten times, over minutes. The first few let it renew a token. */
function readRetry(line: Fields): ProgressUpdate[] {
  const status = numberAt(line, "error_status");
  const message = `${status ?? "connection"} ${textAt(line, "error")}`;
  if (status === 401 && (numberAt(line, "attempt") ?? 0) >= 3)
    return [{ kind: "stuck", outcome: failureOf({ message, status }) }];
  return retryUpdates({ message, status, until: Date.now() + (numberAt(line, "retry_delay_ms") ?? 0) }, LOG_IN);
}

/** A hold of ours is a denial by a hook. */
function readDenial(line: Fields, { inputs }: Reading): ProgressUpdate[] {
  if (line.decision_reason_type === "hook") return [];

  const id = textAt(line, "tool_use_id");
  return [{ kind: "denied", call: { id, ...denialOf(line, inputs.get(id) ?? {}) } }];
}

/** Of a call that a rule of the user's denies, only the result may tell. */
function readResults(line: Fields, reading: Reading): ProgressUpdate[] {
  return listAt(fieldsAt(line, "message"), "content").flatMap(({ tool_use_id, is_error, content }) => {
    const tool_name = is_error && /^Permission to use (\S+) .*has been denied\.$/s.exec(textsIn(content).join())?.[1];
    return tool_name ? readDenial({ tool_name, tool_use_id, decision_reason_type: "rule" }, reading) : [];
  });
}

function readAnswer(line: Fields, { inputs }: Reading): ProgressUpdate[] {
  const message = fieldsAt(line, "message");
  // The host reports a failed request as an answer of its own making.
  if (message.model === "<synthetic>") return [];

  const text = line.parent_tool_use_id ? "" : textsIn(message.content).join("\n");
  const updates: ProgressUpdate[] = [
    { kind: "answer" },
    { kind: "turn", id: textAt(message, "id") },
    { kind: "tokens", part: textAt(message, "id") ?? "", tokens: tokensIn(fieldsAt(message, "usage")) },
  ];
  if (text !== "") updates.push({ kind: "message", text });

  const calls = listAt(message, "content").filter(({ type }) => type === "tool_use");
  for (const call of calls) inputs.set(call.id, fieldsAt(call, "input"));
  if (calls.length > 0) updates.push({ kind: "call" }, { kind: "continues" });
  return updates;
}

const TOKEN_COUNT = /^(cache_?(read|creation)_?input|input|output)_?tokens$/i;

function tokensIn(usage: Fields): number {
  return Object.keys(usage).reduce((all, key) => all + (TOKEN_COUNT.test(key) ? (numberAt(usage, key) ?? 0) : 0), 0);
}

function outcomeOf(result: Fields, { resetsAt }: Reading): AgentOutcome {
  if (result.subtype === "error_max_turns") return limitReached("turns");
  if (result.subtype === "error_max_budget_usd") return limitReached("cost");
  if (!result.is_error) return { how: "finished" };

  const message = textAt(result, "result") ?? String(result.errors ?? result.subtype);
  const status = numberAt(result, "api_error_status");
  return failureOf({ message, status, until: status === 429 ? resetsAt : undefined });
}

/** Its message seldom names the cloud whose credentials were refused. */
function failureOf({ message, ...error }: ModelError): AgentOutcome {
  const isOn = (name: string) => /^(1|true)$/i.test(process.env[`CLAUDE_CODE_USE_${name.toUpperCase()}`] ?? "");
  const cloud = ["Bedrock", "Vertex", "Foundry"].find(isOn);
  return modelFailure({ ...error, message: cloud ? `${message} (${cloud})` : message }, LOG_IN);
}
