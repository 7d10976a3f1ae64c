/** The checks that a task pins. Its log names them by key, and their commands come only from a trusted config. */

import { keyed } from "../config/cache.ts";
import type { Check, Config } from "../config/config.ts";
import { trustedConfigs, trustPath } from "../config/trust.ts";
import type { PinnedCheck, TaskDefinition } from "../tasks/events.ts";
import type { Task } from "../tasks/task.ts";
import { redact } from "../text/secrets.ts";
import type { Repo } from "../tree/repo.ts";

/** `chosen` are the checks to be judged by. With none, all but the manual ones are. */
export function pinChecks(
  config: Config,
  { request, contract }: Pick<TaskDefinition, "request" | "contract">,
  chosen: readonly string[],
): PinnedCheck[] {
  const { checkKeys } = keyed(config);
  const ofCriteria = request.criteria.flatMap(({ checks }) => checks);
  const ofStages = contract.stages.flatMap(({ exit }) =>
    exit.flatMap((each) => (each.kind === "checks" ? each.names : [])),
  );
  const missing = [...chosen, ...ofCriteria, ...ofStages].find(
    (name) => !config.checks.some((check) => check.name === name),
  );
  if (missing !== undefined)
    throw new Error(`The task needs the check "${missing}", which the config no longer has. Put it back.`);

  return config.checks.flatMap(({ name, run, when }, index) => {
    const required = ofCriteria.includes(name) || (chosen.length > 0 ? chosen.includes(name) : when !== "manual");
    return required || ofStages.includes(name)
      ? { name, key: checkKeys[index] ?? "", command: redact(run), required }
      : [];
  });
}

/** The site, with the task's checks in place of the config's. */
export function pinnedRepo(repo: Repo, task: Task): Repo {
  const trusted = new Map<string | undefined, Check>(
    trustedConfigs(trustPath(repo.worktree.commonDir, repo.home)).flatMap(({ config, checkKeys }) =>
      config.checks.map((check, index) => [checkKeys[index], check] as const),
    ),
  );
  const checks = task.checks.map(({ name, key }) => {
    const check = trusted.get(key);
    if (check) return check;
    throw new Error(
      `The check "${name}" is not trusted here as task ${task.id} pinned it. Trust the config that it began with, or take the present checks with \`holdstrue run ${task.id} --repin\`.`,
    );
  });
  return { ...repo, config: { ...repo.config, checks } };
}

/** The names of the pinned checks that a trusted config now has otherwise. */
export function changedPins({ config }: Repo, { checks }: Task): string[] {
  const { checkKeys } = keyed(config);
  return config.trusted ? checks.flatMap(({ name, key }) => (checkKeys.includes(key) ? [] : name)) : [];
}
