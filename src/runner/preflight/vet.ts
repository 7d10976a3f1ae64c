/** Before an agent spends anything: runs the checks on the base, and proves that they read the task's worktree. */
import { CONFIG_FILE } from "../../config/config.ts";
import type { NamedCheck } from "../../config/trust.ts";
import type { Receipt } from "../../evidence/checks/receipt.ts";
import { runCheck } from "../../evidence/checks/run.ts";
import { setupFor } from "../../evidence/project/setup-command.ts";
import { describe } from "../../evidence/text.ts";
import { installedIn, linkedPackages } from "../../evidence/used/packages.ts";
import type { BaseFailure, StageFault } from "../../tasks/events.ts";
import { requiredChecks, type Task } from "../../tasks/task.ts";
import { plain } from "../../text/plain.ts";
import type { Repo } from "../../tree/repo.ts";
import { mainCheckout } from "../../workspace/repository.ts";
import { cited } from "../checks.ts";
import { conclude, type Run, record } from "../context.ts";
import { whileMaking } from "../made.ts";
import { adviceOnSetup } from "../setup.ts";
import { unreadBy } from "./probe.ts";
import { ownPlaceFor, variablesFor } from "./variables.ts";

/** Not where a stage's script has yet to make the worktree ready, or the files are no longer the base's. */
export function isVettingDue({ task, files }: Pick<Run, "task" | "files">): boolean {
  const { stages } = task.contract;
  const isForCode = stages.some(({ access }) => access === "write") && !stages.some(({ script }) => script);
  const isFresh = !task.vetted && files.latest.changed.length === 0;
  return (
    isFresh &&
    isForCode &&
    requiredChecks(task).length > 0 &&
    !task.events.some(({ payload }) => payload.type === "returned")
  );
}

/** Undefined if the task may go on, or the run was interrupted. */
export function vet(run: Run): Promise<StageFault | undefined> {
  return whileMaking(run.repo, async () => linkOut(run) ?? (await vetWith(run, false)));
}

async function vetWith(run: Run, needsOwnPath: boolean): Promise<StageFault | undefined> {
  const { task, files, signal, watcher } = run;
  const variables = variablesFor(run.repo, { vetted: { failures: [], needsOwnPath } }, files.latest.present);
  const repo = { ...run.repo, variables };
  const checks = repo.config.checks.filter(({ name }) => requiredChecks(task).includes(name));
  const receipts = new Map<NamedCheck, Receipt>();

  for (const check of checks) {
    watcher.onProgress(`check ${check.name}, on the base`);
    const by = { kind: "task", session: task.id } as const;
    const ran = await runCheck(repo, check, Number.POSITIVE_INFINITY, { by, signal }, files.latest.present);
    if (!ran || signal.aborted) return undefined;

    const { receipt } = ran;
    receipts.set(check, receipt);
    files.look(ran.after);
    if (receipt.outcome === "blocked" && !isWaved(task) && !/: \.?\w*\/\S+: /.test(receipt.cause ?? ""))
      return cannotRun(repo, check, receipt);

    if (!receipt.tests?.passed || files.latest.changed.length > 0) continue;

    const unread = await unreadBy({ ...run, repo }, check, receipt);
    if (signal.aborted) return undefined;
    if (unread?.endsWith(".py") && !needsOwnPath) return vetWith(run, true);
    if (unread && !isWaved(task))
      return elsewhere(
        repo,
        `check ${check.name} does the same when ${plain(unread)} is spoilt in the task's worktree, so its tests run other code, such as an installed copy or another checkout's`,
        true,
      );
  }

  const standings = [...receipts].map(([check, receipt]) => {
    const status = receipt.outcome === "passed" ? "passed" : "failed";
    return { check, status, receipt, changed: [] } as const;
  });
  const failures = standings.flatMap((standing): BaseFailure[] => {
    const { check, outcome, tests, gist, errors } = standing.receipt;
    const failure = { check, summary: describe(standing), failing: tests?.failing ?? [], failed: tests?.failed ?? 0 };
    return outcome === "failed" ? [{ ...failure, gist, errors }] : [];
  });
  // One that wrote files may have made the others stale.
  const passes =
    files.latest.changed.length === 0
      ? standings.filter(({ status, receipt }) => status === "passed" && receipt.disturbed.length === 0)
      : [];
  if (passes.length > 0)
    record(run, { type: "checked", tree: files.latest.tree, receipts: passes.flatMap((each) => cited(run, each)) });
  conclude(run, { type: "vetted", failures, needsOwnPath });
  return undefined;
}

/** Whether a person has seen the fault, and has said with `--retry` that the agent is to go on all the same. */
function isWaved({ events }: Task): boolean {
  const started = events.findLast(({ payload }) => payload.type === "started")?.payload;
  return started?.type === "started" && started.retry && events.some(({ payload }) => payload.type === "failed");
}

function cannotRun(repo: Repo, { name }: NamedCheck, { cause, excerpt }: Receipt): StageFault {
  const advice = adviceOnSetup(repo);
  const state = `check ${name} blocked on the base: ${plain(cause ?? "", 200)}`;
  return {
    type: "environment",
    cause: advice ? `${state}. ${advice}` : state,
    detail: excerpt,
    guessed: true,
    lasting: advice ? true : undefined,
  };
}

/** As where `setup` links the packages of a workspace from the user's checkout. */
function linkOut({ repo, files }: Run): StageFault | undefined {
  const { present } = files.latest;
  const { root } = repo.worktree;
  const links = installedIn(repo, present).flatMap((folder) => linkedPackages(root, folder));
  const link = links.find((path) => ownPlaceFor(repo, present, path) !== undefined);
  return link === undefined
    ? undefined
    : elsewhere(
        repo,
        `an installed package leads to ${plain(link, 200)}, in another checkout, so the checks would not read the task's code`,
      );
}

function elsewhere({ worktree, config }: Repo, cause: string, guessed?: true): StageFault {
  const proposed = setupFor(mainCheckout(worktree));
  const line =
    proposed && proposed !== config.setup
      ? `Put \`setup: ${proposed}\``
      : "Put a `setup` that installs the project from its own folder, and checks with no absolute path,";
  return {
    type: "environment",
    lasting: true,
    guessed,
    cause: `${cause}. ${line} in ${CONFIG_FILE}, and run \`holdstrue trust\`.`,
  };
}
