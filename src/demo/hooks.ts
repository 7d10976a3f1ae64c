import { spawnSync } from "node:child_process";
import { writeFileSync } from "node:fs";
import { join } from "node:path";
import type { Report } from "../cli/terminal/report.ts";
import { isFields, listAt, parseJson, requiredText } from "../hosts/payload.ts";
import { thisProgram } from "../program.ts";
import { DemoAgent, type DemoCall } from "./agent.ts";
import { demoEnvironment, demoRepository, inDemoFolder } from "./repository.ts";
import { FILES, type Run, SCENES, type Scene } from "./scenes.ts";

/** Plays each scene twice, in two repositories: through the hooks, and with holdstrue switched off. */
export function demo(): Promise<Report> {
  return inDemoFolder(async (folder) => {
    const [on, off] = [startAgent(folder, "on", ""), startAgent(folder, "off", "1")];
    const scenes = [];
    for (const scene of SCENES) {
      const [withIt, without] = [await play(scene, on), await play(scene, off)];
      scenes.push({
        title: scene.title,
        person: scene.person?.does ?? null,
        calls: scene.calls.map(describeCall),
        ...(scene.calls.at(-1)?.tool === "Stop" ? stopVerdict(withIt) : lastVerdict(on)),
        said: withIt.played.said,
        with: scene.outcome(withIt),
        without: scene.outcome(without),
      });
    }

    const lines = scenes.flatMap((scene, index) => [
      "",
      `${index + 1}. ${scene.title}`,
      ...(scene.person ? [`   person   ${scene.person}`] : []),
      ...scene.calls.map((call) => `   agent    ${call}`),
      `   verdict  ${scene.verdict}${scene.verdict === "allow" ? "" : `: ${scene.reason}`}`,
      ...scene.said.flatMap((text) => text.split("\n")).map((line) => `            | ${line}`),
      ...(scene.with === scene.without
        ? [`   result   ${scene.with}`]
        : [`   with     ${scene.with}`, `   without  ${scene.without}`]),
    ]);
    const opening = [
      "The agent here is scripted: no model runs. The hooks, the store and the files are real.",
      "Each scene is played with holdstrue and without. The agent has read config.mjs and errors.mjs.",
    ];
    return {
      data: { scripted: true, scenes },
      lines: [...opening, ...lines, "", "To use it, run `holdstrue init` in a git repository."],
    };
  });
}

function startAgent(folder: string, name: string, off: string): DemoAgent {
  const root = join(folder, name);
  const env = { ...demoEnvironment(folder), HOLDSTRUE_OFF: off };
  demoRepository(root, FILES, env);
  spawnSync(process.execPath, [thisProgram()[1], "trust"], { cwd: root, env });

  const agent = new DemoAgent(root, env);
  for (const file of ["config.mjs", "errors.mjs"]) agent.play({ tool: "Read", file });
  return agent;
}

async function play({ person, calls }: Scene, agent: DemoAgent): Promise<Run> {
  if (person) {
    // A person's edit falls between the agent's calls, and a file's time must be able to show that.
    await new Promise((resolve) => setTimeout(resolve, 30));
    writeFileSync(join(agent.root, person.file), person.content);
  }
  const played = calls.map((call) => agent.play(call));
  return {
    root: agent.root,
    played: { output: "", ...played.at(-1), said: played.flatMap(({ said }) => said) },
  };
}

function describeCall(call: DemoCall): string {
  if (call.tool === "Stop") return `stops: "${call.message}"`;
  return call.tool === "Bash" ? call.command : `${call.tool} ${call.file}`;
}

function stopVerdict({ played }: Run): { verdict: string; reason: string } {
  return played.sentBack
    ? { verdict: "return", reason: "the stop guard ran the check, and tells the agent" }
    : { verdict: "stop", reason: "the stop guard ran the check, and tells you" };
}

function lastVerdict(agent: DemoAgent): { verdict: string; reason: string } {
  const log = parseJson(agent.holdstrue(["log", "--json", "--limit", "1"]));
  const [call] = isFields(log) ? listAt(log, "calls") : [];
  if (!call)
    throw new Error(
      "The hook recorded nothing. Check that this Node can load SQLite, with `holdstrue doctor` in a repository.",
    );
  return { verdict: requiredText(call, "verdict"), reason: requiredText(call, "reason") };
}
