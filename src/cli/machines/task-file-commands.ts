import type { Command } from "commander";
import { reporting } from "../terminal/report.ts";

const files = () => import("./task-file.ts");

/** Adds to the command `task`, which must be there. */
export function addTaskFileCommands(root: Command): void {
  const task = root.commands.find((command) => command.name() === "task");
  if (!task) throw new Error("The command `task` must be added first.");

  const exporting = task
    .command("export <id>")
    .description("write a task's signed log to a file")
    .option("-o, --output <file>", "where it goes, or - for stdout (default: ID.tw)")
    .option("--allow", "write it although it was held back for a secret")
    .option("--json", "print JSON");
  exporting.action(async (id: string, options: { output?: string; json?: boolean; allow?: boolean }) =>
    (await files()).exportTask(id, options),
  );
  reporting(
    task
      .command("verify")
      .description("check that a task file is just what its devices signed")
      .argument("<file>", "a .tw file, or - for stdin"),
    async ([file = ""]) => (await files()).verify(file),
  );
}
