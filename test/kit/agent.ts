import { randomUUID } from "node:crypto";
import { appendFileSync, existsSync } from "node:fs";
import { join } from "node:path";
import { answerHook } from "../../src/cli/hook.ts";
import { validateConfig } from "../../src/config/validate.ts";
import { repository } from "./repository.ts";

/** What a model got for one step: the tool's output, and all that holdstrue said in it or beside it. */
export function received(output, added) {
  const all = [output, ...added].join("\n");
  const said = [output, ...added].flatMap((text) => /\[holdstrue\][\s\S]*/.exec(text)?.[0] ?? []).join("\n");
  return { output, said, all, held: said.includes("Held once"), reused: said.includes("Ask again if") };
}

/**
 * A scripted agent in this process. It sends Claude Code's payloads through the real hook code, and runs its calls on
 * real files. test/hosts has the same interface on the real hosts.
 */
export function simulatedAgent(
  repo,
  { session = randomUUID(), agentId = undefined, cwd = repo.root, start = true } = {},
) {
  const transcript = join(repo.home, `${session}.jsonl`);
  const rows = [];
  let [promptId, leaf] = [randomUUID(), null];
  let pending = [];
  let shown = [];

  function send(event, fields) {
    const common = { session_id: session, agent_id: agentId, cwd, transcript_path: transcript, prompt_id: promptId };
    const runtime = { home: repo.home, startedAt: Date.now(), validateConfig };
    return answerHook("claude", { ...common, hook_event_name: event, ...fields }, runtime);
  }

  function hook(event, fields = {}) {
    const reply = send(event, fields);
    const { hookSpecificOutput: answer = {}, systemMessage } = JSON.parse(reply || "{}");
    if (systemMessage) shown.push(systemMessage);
    if (answer.additionalContext) pending.push(answer.additionalContext);
    return answer;
  }

  function addRow() {
    if (agentId) return;
    rows.push({ parentUuid: leaf, promptId, uuid: randomUUID() });
    leaf = rows.at(-1).uuid;
    appendFileSync(transcript, `${JSON.stringify(rows.at(-1))}\n`);
  }

  /** `told` is what the person was shown meanwhile. */
  function deliver(output) {
    const added = pending;
    const told = shown.join("\n");
    pending = [];
    shown = [];
    return { ...received(output, added), told };
  }

  function perform(tool, input) {
    if (tool === "Bash") {
      const { status, stdout } = repo.run("bash", ["-c", `exec 2>&1\n${input.command}`], { cwd });
      return status === 0 ? stdout.replace(/^\n+/, "").trimEnd() : `Exit code ${status}\n${stdout}`;
    }
    if (tool === "Read") {
      if (!existsSync(input.file_path)) return "File does not exist.";
      const from = input.offset ?? 1;
      const all = repo
        .read(input.file_path)
        .replace(/^\uFEFF/, "")
        .split(/\r?\n/);
      return all
        .slice(from - 1, from - 1 + (input.limit ?? Infinity))
        .map((line, index) => `${from + index}\t${line}`)
        .join("\n");
    }
    if (tool === "Write") repo.write(input.file_path, input.content);
    if (tool === "Edit")
      repo.write(
        input.file_path,
        repo.read(input.file_path).replace(input.old_string, () => input.new_string),
      );
    return "Done.";
  }

  /** Runs one call up to, but not including, the end of its batch. `during` is what happens while it runs. */
  function run(tool, input, { during = () => undefined, shows = undefined } = {}) {
    const call = { tool_name: tool, tool_input: input, tool_use_id: randomUUID() };
    if (tool === "Edit" && !repo.read(input.file_path).includes(input.old_string)) {
      return { ...call, tool_response: "<tool_use_error>String to replace not found in file.</tool_use_error>" };
    }

    const before = hook("PreToolUse", call);
    if (before.permissionDecision === "deny")
      return { ...call, tool_response: `PreToolUse:${tool} hook error: ${before.permissionDecisionReason}` };

    during();
    let output = shows ?? perform(tool, before.updatedInput ?? input);
    if (tool === "Bash" && output.startsWith("Exit code")) hook("PostToolUseFailure", { ...call, error: output });
    else if (tool === "Bash") {
      const large = output.length > 30_000;
      const response = {
        stdout: output.slice(0, 30_000),
        stderr: "",
        persistedOutputPath: large ? "/saved" : undefined,
      };
      output = hook("PostToolUse", { ...call, tool_response: response }).updatedToolOutput?.stdout ?? output;
      if (large)
        output = `<persisted-output>\nPreview (first 2KB):\n${output.slice(0, 2000)}\n...\n</persisted-output>`;
    }
    return { ...call, tool_response: output };
  }

  const agent = {
    session,
    transcript,
    hook,
    run,
    endBatch(...calls) {
      hook("PostToolBatch", { tool_calls: calls });
      addRow();
      return deliver(calls.map((call) => call.tool_response).join("\n"));
    },
    call: (tool, input, options) => agent.endBatch(run(tool, input, options)),
    shell: (command, options) => agent.call("Bash", { command }, options),
    read: (file, from, to) =>
      agent.call("Read", { file_path: repo.path(file), offset: from, limit: to && to - from + 1 }),
    write: (file, content) => agent.call("Write", { file_path: repo.path(file), content }),
    edit: (file, old, fresh) => agent.call("Edit", { file_path: repo.path(file), old_string: old, new_string: fresh }),
    prompt(text) {
      promptId = randomUUID();
      hook("UserPromptSubmit", { prompt: text });
      addRow();
      return deliver("");
    },
    /** Takes back the latest `count` prompts and all after them, which no hook is told. */
    rewind(text, count = 1) {
      const first = [...new Set(rows.map((row) => row.promptId))].at(-count);
      leaf = rows.find((row) => row.promptId === first).parentUuid;
      return agent.prompt(text);
    },
    restart(source) {
      hook("SessionStart", { source });
      return deliver("");
    },
    /** Ends the turn. `back` is why it is sent back, and `told` is what the user is told. */
    async stop(message = "Done.", fields = {}) {
      const reply = JSON.parse((await send("Stop", { last_assistant_message: message, ...fields })) || "{}");
      return { back: reply.reason, told: reply.systemMessage };
    },
    compact() {
      hook("PreCompact");
      return agent.restart("compact");
    },
    spawn: () => simulatedAgent(repo, { session, agentId: randomUUID(), cwd, start: false }),
    async subagent(work) {
      const call = run("Agent", { prompt: "help" });
      await work(agent.spawn());
      return agent.endBatch(call);
    },
  };

  if (start) {
    agent.restart("startup");
    agent.prompt("Raise the timeout");
  }
  return agent;
}

/** A repository with an agent at work in it. `before` is a person's doing before the agent began. */
export function scene(files, { before = undefined } = {}) {
  const repo = repository(files);
  if (before) repo.person(before);
  return { repo, agent: simulatedAgent(repo) };
}
