import type { ProjectFiles } from "../../tree/content.ts";
import { within } from "../../tree/paths.ts";
import { type Command, snapshot, unique } from "./files.ts";
import type { Part } from "./parts.ts";
import { configsOf } from "./tool-configs.ts";
import { type TracedCall, trace } from "./trace.ts";

export interface DefinitionEdit {
  file: string;
  /** Such as `script "test"`, `target "test"` or `[tool.pytest.ini_options]`; undefined for a whole file. */
  part?: string;
  /** The part's text; undefined where it does not exist. */
  before?: string;
  after?: string;
}

/**
 * The files that decide what a command does: task definitions it goes through, script files it runs, and the config
 * files of the tools it starts. Includes the places where such a file would count if it existed.
 */
export function filesBehind(command: Command, files: ProjectFiles): string[] {
  const state = snapshot(files);
  const { steps } = trace(command, state);
  const places = steps.flatMap((step) => step.places ?? []);
  return unique([...partsOf(steps, state).map(({ file }) => file), ...places]).sort();
}

/** What differs behind a command between two states of the project, nearest to the command first. */
export function editsBehind(command: Command, before: ProjectFiles, after: ProjectFiles): DefinitionEdit[] {
  const earlier = snapshot(before);
  const later = snapshot(after);
  const { steps } = trace(command, later);

  // A new workspace package only adds to what is checked.
  const added = steps
    .flatMap(({ members = [] }) => members)
    .filter((folder) => earlier.read(within(folder, "package.json")) === undefined);
  const laterParts = partsOf(steps, later).filter(({ file }) => !added.some((folder) => file.startsWith(`${folder}/`)));

  const parts = [...partsOf(trace(command, earlier).steps, earlier), ...laterParts];
  const distinct = new Map(parts.map((part) => [`${part.file}\0${part.name}`, part]));
  return [...distinct.values()].flatMap((part) => editOf(part, earlier, later) ?? []);
}

function partsOf(steps: readonly TracedCall[], files: ProjectFiles): Part[] {
  return steps.flatMap((step) => [...(step.parts ?? []), ...configsOf(step, files)]);
}

function editOf(part: Part, earlier: ProjectFiles, later: ProjectFiles): DefinitionEdit | undefined {
  const before = part.read(earlier);
  const after = part.read(later);
  if (before === after || (part.onlyLoss && after !== undefined)) return undefined;

  const same = before !== undefined && after !== undefined && part.meaning(before) === part.meaning(after);
  return same ? undefined : { file: part.file, part: part.name, before, after };
}
