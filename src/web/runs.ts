import { type ChildProcess, spawn } from "node:child_process";
import { createInterface } from "node:readline";
import { thisProgram } from "../program.ts";
import type { TaskStore } from "../runner/project.ts";
import { headOf } from "../tasks/signed.ts";
import { orUndefined } from "../text/errors.ts";
import { describeError } from "../workspace/user-files.ts";

/** The exit code for bad usage or input. The log tells of every other way for a run to end. */
const REFUSED = 2;

/** The `holdstrue run` processes that the page has started. */
export class Runs {
  readonly #children = new Map<ChildProcess, Promise<void>>();
  /** By id, those that have yet to print their card. One can outlive that, while its notify command runs. */
  readonly #working = new Map<string, ChildProcess>();
  /** Each holds until its log moves on from `head`. */
  readonly #problems = new Map<string, { text: string; head?: string }>();

  constructor(
    private readonly openTasks: () => TaskStore,
    private readonly log: (line: string) => void,
  ) {}

  start(id: string, retry: boolean): void {
    if (this.#working.has(id)) return;

    const [node, script] = thisProgram();
    // In a group of its own, so that Ctrl-C reaches it once, from us.
    const child = spawn(node, [script, "run", id, ...(retry ? ["--retry"] : [])], {
      stdio: ["ignore", "pipe", "pipe"],
      detached: true,
    });
    const finish = () => this.#working.get(id) === child && this.#working.delete(id);
    child.stdout.on("data", finish);

    let last = "";
    createInterface(child.stderr).on("line", (line) => {
      last = line.replace(/^holdstrue: /, "") || last;
      this.log(`${id}  ${line}`);
    });
    child.on("error", (error) => this.#note(id, describeError(error)));

    const ended = new Promise<void>((resolve) =>
      child.on("close", (code, signal) => {
        if (code === REFUSED || signal) this.#note(id, signal ? `The run was ended by ${signal}.` : last);
        this.#children.delete(child);
        finish();
        resolve();
      }),
    );
    this.#problems.delete(id);
    this.#working.set(id, child);
    this.#children.set(child, ended);
  }

  /** `problem` is why its latest run could not go on. */
  stateOf(id: string): { started: boolean; problem?: string } {
    const problem = this.#problems.get(id);
    const holds = problem && problem.head === this.#headOf(id);
    return { started: this.#working.has(id), problem: holds ? problem.text : undefined };
  }

  #note(id: string, text: string): void {
    this.#problems.set(id, { text, head: this.#headOf(id) });
  }

  #headOf(id: string): string | undefined {
    return orUndefined(() => headOf(this.openTasks().database, id).hash);
  }

  async interrupt(): Promise<void> {
    for (const child of this.#children.keys()) child.kill("SIGTERM");
    await Promise.all(this.#children.values());
  }
}
