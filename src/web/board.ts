/** The card of every task and forest, kept for as long as it holds. */
import type { Project } from "../runner/project.ts";
import { cardData, cardOf, troubleOf } from "../tasks/card.ts";
import { logHeads, nounOf } from "../tasks/chain.ts";
import { isRunning } from "../tasks/claims.ts";
import { mainStages } from "../tasks/contract.ts";
import { forestCardData, forestCardOf } from "../tasks/forest/card.ts";
import { loadForest } from "../tasks/forest/forest.ts";
import { isForked } from "../tasks/forks.ts";
import { loadTask } from "../tasks/log.ts";
import type { Status, Task, Totals } from "../tasks/task.ts";
import { describeError } from "../workspace/user-files.ts";

/** What a list shows of a card. */
export interface CardSummary {
  readonly id: string;
  readonly kind: "task" | "forest";
  readonly title: string;
  readonly status: Status;
  readonly stage: string | null;
  readonly gate: { readonly stage: string; readonly question: string } | null;
  readonly blocker: { readonly type: string; readonly cause: string } | null;
  /** Whether it has stopped for a cause of its own. A forest's tasks have summaries too. */
  readonly stopped: boolean;
  readonly forked: boolean;
  readonly forest: { readonly id: string; readonly name: string } | null;
  /** In stages, or for a forest in tasks. */
  readonly progress: { readonly done: number; readonly of: number };
  readonly spent: Totals;
  readonly updatedAt: string;
}

interface CachedCard {
  /** The logs that it is made from, and how they stood. */
  readonly sources: readonly string[];
  readonly key: string;
  readonly summary: CardSummary;
  /** A forest keeps its whole card, which takes the logs of all its tasks to make. */
  readonly card?: ForestCardData;
}

type ForestCardData = ReturnType<typeof forestCardData>;

export class Board {
  readonly #entries = new Map<string, CachedCard>();

  /** The latest to change first. One damaged log does not hide the others. */
  look(project: Project): { summaries: CardSummary[]; problems: string[] } {
    const { database, store } = project;
    const states = new Map(
      logHeads(database).map(({ id, head, open }) => [
        id,
        `${head} ${open && isRunning(store, id)} ${isForked(store, id)}`,
      ]),
    );
    const keyOf = (sources: readonly string[]) => sources.map((id) => states.get(id)).join();

    const summaries: CardSummary[] = [];
    const problems: string[] = [];
    for (const id of states.keys()) {
      try {
        let entry = this.#entries.get(id);
        if (!entry || entry.key !== keyOf(entry.sources)) {
          const made = nounOf(id) === "forest" ? forestSummary(project, id) : taskSummary(project, id);
          entry = { ...made, key: keyOf(made.sources) };
          this.#entries.set(id, entry);
        }
        summaries.push(entry.summary);
      } catch (error) {
        this.#entries.delete(id);
        problems.push(describeError(error));
      }
    }
    return {
      summaries: summaries.sort((a, b) => b.updatedAt.localeCompare(a.updatedAt)),
      problems: [...new Set(problems)],
    };
  }

  /** Throws if one of its logs is damaged. */
  forestCard(project: Project, id: string): ForestCardData {
    this.look(project);
    return this.#entries.get(id)?.card ?? forestSummary(project, id).card;
  }
}

/** A gate that is open has come after the failure. */
export const hasHalted = (task: Task) => task.halt !== undefined && troubleOf(task) === task.halt;

function taskSummary({ database, store }: Project, id: string): Omit<CachedCard, "key"> {
  const task = loadTask(database, id);
  const card = cardData(cardOf(database, store, task));
  const { title, status, stage, gate, blocker, forked, forest, spent, updatedAt } = card;
  const stopped = forked || hasHalted(task);
  const shown = { id, title, status, stage, gate, blocker, forked, forest, spent, updatedAt };
  return { sources: [id], summary: { ...shown, kind: "task", stopped, progress: progressOf(task) } };
}

function progressOf({ contract, milestones, delivery }: Task): CardSummary["progress"] {
  const stages = mainStages(contract);
  return { done: stages.filter(({ name }) => delivery || milestones.has(name)).length, of: stages.length };
}

function forestSummary({ database, store }: Project, id: string): Omit<Required<CachedCard>, "key"> {
  const forest = loadForest(database, id);
  const card = forestCardData(forestCardOf(database, store, forest));
  const { title, status, gate, spent, updatedAt, joined, tasks } = card;
  const rejection = forest.cancelled ? undefined : forest.proposal?.rejection;
  const forked = isForked(store, id);
  const isStuck = status === "failed" && !tasks.some((task) => task.status === "failed");
  return {
    card,
    sources: [id, ...[...forest.begun.values()].map(({ task }) => task)],
    summary: {
      id,
      title,
      status,
      gate,
      spent,
      updatedAt,
      forked,
      kind: "forest",
      stage: null,
      forest: null,
      blocker: rejection === undefined ? null : { type: "rejected", cause: rejection },
      stopped: forked || isStuck || rejection !== undefined,
      progress: { done: joined.length, of: tasks.length },
    },
  };
}
