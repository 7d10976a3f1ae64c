// Plays a session of Claude Code against the hooks that `init` has written.
import { spawn } from "node:child_process";
import { randomUUID } from "node:crypto";
import { once } from "node:events";
import { readFileSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { fileURLToPath } from "node:url";
import { clearProcesses, processesOf, withMemoryLimit } from "./processes.mjs";

/** How long the processes of a session that has ended get to follow it. */
const GRACE_MS = 10_000;

/** The hooks that the host would wait for. */
function hooksFor({ root }, event, subject) {
  const { hooks } = JSON.parse(readFileSync(join(root, ".claude/settings.local.json"), "utf8"));
  return (hooks[event] ?? [])
    .filter(({ matcher }) => !matcher || matcher === "*" || new RegExp(`^(${matcher})$`).test(subject))
    .flatMap((group) => group.hooks)
    .filter((hook) => hook.type === "command" && !hook.async && !hook.asyncRewake);
}

/** The whole lines that differ, as an agent would give them to its tool. */
function changedLines(before, after) {
  const [old, fresh] = [before, after].map((text) => text.split(/(?<=\n)/));
  const first = old.findIndex((line, index) => line !== fresh[index]);
  const start = first < 0 ? old.length - 1 : first;
  let same = 0;
  while (start + same < Math.min(old.length, fresh.length) - 1 && old.at(-1 - same) === fresh.at(-1 - same)) same++;

  const [old_string, new_string] = [old, fresh].map((lines) => lines.slice(start, lines.length - same).join(""));
  const isUnique = before.split(old_string).length === 2;
  return isUnique ? { old_string, new_string } : { old_string: before, new_string: after };
}

export async function startSession(project) {
  const { root, env } = project;
  const [program, ...args] = withMemoryLimit([process.execPath, fileURLToPath(new URL("host.mjs", import.meta.url))]);
  const host = spawn(program, args, {
    cwd: root,
    env: { ...env, CLAUDE_PROJECT_DIR: root, CLAUDECODE: "1" },
    stdio: ["ignore", "inherit", "inherit", "ipc"],
  });
  const common = { session_id: randomUUID(), cwd: root, transcript_path: join(env.HOME, "transcript.jsonl") };
  writeFileSync(common.transcript_path, "");

  async function send(hook_event_name, fields, subject = "") {
    const answer = { milliseconds: 0 };
    for (const { command, args } of hooksFor(project, hook_event_name, subject)) {
      host.send({ command, args, payload: { ...common, hook_event_name, ...fields } });
      const [{ stdout, stderr, code, milliseconds }] = await once(host, "message");
      if (code !== 0) throw new Error(`The hook for ${hook_event_name} exited with ${code}: ${stderr}`);

      Object.assign(answer, JSON.parse(stdout || "{}"), { milliseconds: answer.milliseconds + milliseconds });
    }
    return answer;
  }

  async function call(tool_name, tool_input, act) {
    const fields = { tool_name, tool_input, tool_use_id: randomUUID() };
    const { hookSpecificOutput: verdict } = await send("PreToolUse", fields, tool_name);
    if (verdict?.permissionDecision === "deny") throw new Error(verdict.permissionDecisionReason);

    await send("PostToolBatch", { tool_calls: [{ ...fields, tool_response: act() ?? "The file has been updated." }] });
  }

  await send("SessionStart", { source: "startup" }, "startup");
  return {
    /** Resolves to what the agent is told with it. */
    async prompt(prompt) {
      common.prompt_id = randomUUID();
      return (await send("UserPromptSubmit", { prompt })).hookSpecificOutput?.additionalContext ?? "";
    },

    async edit({ path, before, after }) {
      const file_path = join(root, path);
      const numbered = before.split("\n").map((line, index) => `${index + 1}\t${line}`);
      await call("Read", { file_path }, () => numbered.join("\n"));
      await call("Edit", { file_path, ...changedLines(before, after) }, () => writeFileSync(file_path, after));
    },

    async stop() {
      const answer = await send("Stop", { stop_hook_active: false, last_assistant_message: "Done." });
      const sendBack = answer.decision === "block" ? answer.reason : answer.hookSpecificOutput?.additionalContext;
      return {
        milliseconds: answer.milliseconds,
        isSentBack: Boolean(sendBack),
        text: sendBack ?? answer.systemMessage ?? "",
      };
    },

    isBusy: () => processesOf(project).some((id) => id !== host.pid),

    /** Kills the host, with no word to the hooks. Resolves to the number of processes that outlive it. */
    async kill() {
      host.kill("SIGKILL");
      await once(host, "exit");
      return clearProcesses(project, GRACE_MS);
    },
  };
}
