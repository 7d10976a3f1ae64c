/** Plays the episodes that the journal lacks. */

import { oneWayDigest } from "../basis/digest.ts";
import { canonical } from "../tasks/chain.ts";
import { messageOf } from "../text/errors.ts";
import type { Arm } from "./arms.ts";
import { type Experiment, type PreparedTask, playEpisode, type Slot } from "./episode.ts";
import { addToJournal, type Episode, latestOf } from "./journal.ts";
import { costOf } from "./measures.ts";
import { digestOfOverlay } from "./overlay.ts";
import type { Suite, SuiteTask } from "./suite.ts";
import { sourceOfTask } from "./task-source.ts";

/** A task's length and weights are no part of its basis, since they can be changed without playing it again. */
export function prepareTask({ suite, player, results }: Experiment, problem: SuiteTask): PreparedTask {
  const source = sourceOfTask(suite, problem, results);
  const { request, setup, checks, hidden, timeout, tokens } = problem;
  const { command, host = player.name, model, turns, allow, args } = player;
  const task = { request, setup, checks, timeout, tokens, hidden: hidden.map(({ name, run }) => [name, run]) };
  const all = {
    task,
    commit: source.commit,
    sandbox: suite.sandbox,
    overlay: problem.overlay && digestOfOverlay(problem.overlay),
    agent: [command ?? host, model, turns, allow, args],
  };
  return { problem, source, basis: oneWayDigest(canonical(all)) };
}

/**
 * A repeat at a time, and in it a task at a time, so that a run that is cut short still has pairs. The arms take turns
 * to go first, since a later one may find the model's prompt cache warm.
 */
export function slotsOf(entries: readonly PreparedTask[], arms: readonly Arm[], repeats: number): Slot[] {
  return Array.from({ length: repeats }).flatMap((_, round) =>
    entries.flatMap((entry, index) => {
      const first = (round + index) % arms.length;
      return [...arms.slice(first), ...arms.slice(0, first)].map((arm) => ({ ...entry, arm, repeat: round + 1 }));
    }),
  );
}

const keyOf = (...parts: unknown[]) => JSON.stringify(parts);

/** Finds the result that a slot has in the journal. */
export function resultsIn(journal: readonly Episode[]): (slot: Slot) => Episode | undefined {
  const results = journal.filter((episode) => episode.void === null);
  const byKey = new Map(results.map((each) => [keyOf(each.task, each.arm, each.repeat, each.basis), each]));
  return ({ problem, arm, repeat, basis }) => byKey.get(keyOf(problem.name, arm, repeat, basis));
}

export function spentIn(journal: readonly Episode[], { prices }: Suite): number {
  return latestOf(journal).reduce((sum, episode) => sum + (costOf(episode, prices) ?? 0), 0);
}

interface Schedule {
  readonly slots: readonly Slot[];
  /** It gains each episode. */
  readonly journal: Episode[];
  /** In dollars, for all that the journal has. */
  readonly cap: number | undefined;
  readonly jobs: number;
  onEpisode(episode: Episode): void;
}

const NO_COST =
  'An episode named no cost, so the cap cannot be kept. Add "prices" to the suite, or have the command report "cost" or "tokens".';

/** Returns why it stopped short, if it did. What is under way then is played to its end. */
export async function playAll(
  experiment: Experiment,
  { slots, journal, cap, jobs, onEpisode }: Schedule,
): Promise<string | undefined> {
  const resultOf = resultsIn(journal);
  const waiting = slots.filter((slot) => !resultOf(slot));
  let stopped: string | undefined;

  function record(episode: Episode): void {
    addToJournal(experiment.results, episode);
    journal.push(episode);
  }

  async function work(): Promise<void> {
    for (let slot = waiting.shift(); slot && !stopped && !experiment.signal.aborted; slot = waiting.shift()) {
      const left = cap === undefined ? undefined : cap - spentIn(journal, experiment.suite);
      if (left !== undefined && left <= 0) {
        stopped = `The cap of $${cap} is reached. Run it again with a higher --max-cost, and it goes on.`;
        return;
      }

      const episode = await playEpisode(experiment, slot, left, record);
      record(episode);
      onEpisode(episode);

      const isUnpriced = cap !== undefined && costOf(episode, experiment.suite.prices) === null;
      stopped ??= episode.void ?? (isUnpriced ? NO_COST : undefined);
    }
  }
  const workers = Array.from({ length: Math.min(jobs, waiting.length) }, () =>
    work().catch((error) => {
      stopped ??= messageOf(error);
    }),
  );
  await Promise.all(workers);
  return stopped;
}
