import { dirname, join } from "node:path";
import { realPath } from "../../workspace/files.ts";
import type { Assignment, Driver } from "../drivers/driver.ts";
import { type Headless, headlessDriver } from "../drivers/headless.ts";
import { limitReached, type ProgressUpdate } from "../drivers/progress.ts";
import { projectToolsFor } from "../drivers/project-tools.ts";
import { type DrivenRun, RUN_VARIABLE } from "./run.ts";
import type { PluginHost } from "./setup.ts";

/** What a driver needs to know of a host that takes a plugin. `plugin` is the file that loads ours for one run. */
export interface DrivenHost {
  readonly host: PluginHost;
  readonly advice: string;
  readonly logIn: string;
  args(assignment: Assignment, plugin: string): string[];
  variables?(assignment: Assignment, plugin: string, run: DrivenRun): Record<string, string>;
  /** Makes a reader for one run. */
  reader(meter: Meter): ReturnType<Headless["reader"]>;
}

/** Takes one reply of the model, and gives updates on its usage and on any limit that it reaches. */
export type Meter = (reply: { tokens: number; cost: number; continues: boolean }) => ProgressUpdate[];

export function pluginDriver(driven: DrivenHost): Driver {
  const { name, title } = driven.host;
  const known = { setup: { name, title }, hooksAdvice: driven.advice, logIn: driven.logIn, sandboxes: () => false };

  return {
    ...headlessDriver({ ...known, args: () => [], reader: () => () => [] }),
    run(assignment) {
      const { worktree, isolated, guarded = false, commands, allow } = assignment;
      const node = assignment.program[0];
      const script = realPath(assignment.program[1]);
      const plugin = join(dirname(script), `${name}-run.js`);
      const tools = projectToolsFor(assignment);
      const run: DrivenRun = { node, script, isolated, guarded, root: worktree.root, commands, allow, tools };
      const variables = { ...driven.variables?.(assignment, plugin, run), [RUN_VARIABLE]: JSON.stringify(run) };

      const args = () => [...driven.args(assignment, plugin), ...assignment.args];
      const reader = () => driven.reader(meterFor(assignment));
      const driver = headlessDriver({ ...known, args, reader });
      return driver.run({ ...assignment, variables: { ...assignment.variables, ...variables } });
    },
  };
}

/** Neither host has limits of its own, or gives a total. */
function meterFor(limits: Assignment): Meter {
  const spent = { turns: 0, tokens: 0, cost: 0 };
  return ({ tokens, cost, continues }) => {
    spent.turns++;
    spent.tokens += tokens;
    spent.cost += cost;

    const used: ProgressUpdate[] = [
      { kind: "total", usage: { tokens: spent.tokens, cost: spent.cost || undefined } },
      { kind: "turn", id: `${spent.turns}` },
    ];
    if (!continues) return used;
    if (spent.cost >= (limits.cost ?? Infinity)) return [...used, { kind: "stuck", outcome: limitReached("cost") }];
    return [...used, { kind: "continues", turns: spent.turns }];
  };
}
