/** The workflows and skills that a project can use: its own, and the built-in ones that those do not override. */
import { join } from "node:path";
import type { Source } from "../config/cache.ts";
import type { Config } from "../config/config.ts";
import { isTrusted, type Library, readLibrary } from "../config/library.ts";
import { suggestion } from "../config/suggestion.ts";
import { trustPath } from "../config/trust.ts";
import { quote } from "../text/plain.ts";
import { readWorkflow, type Workflow } from "../workflow/read.ts";
import { readSkill } from "../workflow/skill.ts";
import { mainCheckout, type Worktree } from "../workspace/repository.ts";
import { agentNames } from "./agents.ts";

export interface Catalogue {
  readonly own: Library;
  readonly names: readonly string[];
  /** Throws if it has a mistake, or a skill of its has. */
  read(
    name: string,
    skip?: readonly string[],
  ): Workflow & { readonly skills: Record<string, string>; readonly source: Source };
  /** As `read`, and throws too if a person has not trusted one of its files. */
  pin(name: string, skip: readonly string[]): ReturnType<Catalogue["read"]>;
}

/** `builtIn` is the folder of the package's own. */
export function openCatalogue(worktree: Worktree, config: Config, home: string, builtIn: string): Catalogue {
  const own = readLibrary(
    [worktree.root, mainCheckout(worktree)].map((root) => join(root, ".holdstrue")),
    ".holdstrue",
  );
  const given = readLibrary([builtIn], builtIn);
  const workflows = new Map([...given.workflows, ...own.workflows]);
  const skills = new Map([...given.skills, ...own.skills]);
  const names = [...workflows.keys()].sort();

  const read: Catalogue["read"] = (name, skip) => {
    const source = workflows.get(name);
    if (!source) throw new Error(`There is no workflow ${quote(name)}. ${suggestion(name, names, "workflows")}`);

    const known = {
      checks: config.checks.map((check) => check.name),
      agents: agentNames(config),
      skills: [...skills.keys()],
    };
    const workflow = readWorkflow(name, source, known, skip);
    const used = [...skills].filter(([skill]) => workflow.contract.stages.some((stage) => stage.skill === skill));
    return { ...workflow, source, skills: Object.fromEntries(used.map(([skill, file]) => [skill, readSkill(file)])) };
  };

  const pin: Catalogue["pin"] = (name, skip) => {
    const workflow = read(name, skip);
    const files = [own.workflows.get(name), ...Object.keys(workflow.skills).map((skill) => own.skills.get(skill))];
    const doubted = files.find((file) => file && !isTrusted(trustPath(worktree.commonDir, home), file));
    if (doubted) throw new Error(`${doubted.name} is not trusted as it stands. Read it, then run \`holdstrue trust\`.`);
    return workflow;
  };
  return { own, names, read, pin };
}
