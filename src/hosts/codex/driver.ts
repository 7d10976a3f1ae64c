import type { Assignment } from "../drivers/driver.ts";
import { headlessDriver } from "../drivers/headless.ts";
import { modelFailure } from "../drivers/model-failure.ts";
import type { ProgressUpdate } from "../drivers/progress.ts";
import { type Fields, fieldsAt, numberAt, textAt } from "../payload.ts";
import { personalLaunch, SERVER_NAME } from "../settings/server-command.ts";
import { hookOverrides, overrides } from "./overrides.ts";
import { codexSetup } from "./setup.ts";
import { lowerThreshold, THRESHOLD_KEY, thresholdOverride } from "./threshold.ts";
import { followRollouts } from "./usage.ts";

const LOG_IN = "codex login";

export const codexDriver = headlessDriver({
  setup: codexSetup,
  hooksAdvice: "Look for a setting that switches hooks off, in its config or in the agent's `args`.",
  sandboxes: () => true,
  whyNotCollecting,
  logIn: LOG_IN,
  args,
  reader: () => read,
  follow: followRollouts,
});

async function whyNotCollecting(home: string): Promise<string | undefined> {
  const own = lowerThreshold(home);
  return own && `${own.path} has a ${THRESHOLD_KEY} of your own, which ours might raise. Take that out first.`;
}

async function args(assignment: Assignment, env: NodeJS.ProcessEnv): Promise<string[]> {
  const { access, program, model, worktree, home, collect } = assignment;
  const server = { ...personalLaunch(...program), ...codexSetup.server.options, enabled: true };
  return [
    ...["exec", "--json", "-s", access === "write" ? "workspace-write" : "read-only"],
    ...overrides({
      approval_policy: "never",
      // Its memories would carry one attempt's beliefs into the next, with no basis.
      "features.memories": false,
      // It would wait for ever for a model that cannot be reached.
      "features.unbounded_connection_retries": false,
      [`mcp_servers.${SERVER_NAME}`]: server,
      ...thresholdOverride(worktree, home, collect),
    }),
    ...(await hookOverrides(assignment, env)),
    ...(model === undefined ? [] : ["-m", model]),
    ...assignment.args,
    "-",
  ];
}

function read(line: Fields): ProgressUpdate[] {
  switch (line.type) {
    case "thread.started":
      return [{ kind: "session", id: textAt(line, "thread_id") ?? "" }];
    case "item.started":
    case "item.completed":
      return readItem(fieldsAt(line, "item"));
    case "turn.completed": {
      const usage = fieldsAt(line, "usage");
      const tokens = (numberAt(usage, "input_tokens") ?? 0) + (numberAt(usage, "output_tokens") ?? 0);
      return [
        { kind: "answer" },
        { kind: "total", usage: { tokens } },
        { kind: "result", outcome: { how: "finished" } },
      ];
    }
    case "turn.failed": {
      const message = textAt(fieldsAt(line, "error"), "message") ?? "";
      const status = Number(/\bstatus:? (\d{3})\b/.exec(message)?.[1]) || undefined;
      return [{ kind: "result", outcome: modelFailure({ message, status }, LOG_IN) }];
    }
    default:
      return [];
  }
}

/** An item of the type `error` is a warning, which can come before any hook. */
function readItem(item: Fields): ProgressUpdate[] {
  if (item.type === "agent_message") return [{ kind: "answer" }, { kind: "message", text: textAt(item, "text") ?? "" }];
  if (item.type === "command_execution" || item.type === "file_change") return [{ kind: "call" }, { kind: "answer" }];
  return item.type === "error" ? [] : [{ kind: "answer" }];
}
