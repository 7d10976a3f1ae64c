import { expect, test } from "vitest";
import { runInProcess } from "../../test/kit/in-process.mjs";
import { repository } from "../../test/kit/repository.ts";
import { main } from "./main.ts";

const CONFIG = `checks:
  test: { run: "echo checking; test -f done.txt" }
notify: sleep 0.1; exit 7
`;

function processState() {
  const listeners = ["SIGINT", "SIGTERM", "SIGHUP", "exit"].map((event) => process.listenerCount(event));
  return { listeners, exitCode: process.exitCode, cwd: process.cwd(), env: { ...process.env } };
}

test("commands run one after another in a process, each with its own input, output and exit code", async () => {
  const repo = repository({ ".holdstrue/config.yaml": CONFIG });
  const holdstrue = (args, input) => runInProcess(main, args, { cwd: repo.root, env: repo.env, input });
  const before = processState();

  for (const args of [["--version"], ["chekc"], ["task", "show", "t0000000"], ["trust"], ["task", "workflows"]])
    expect(await holdstrue(args)).toEqual(repo.spawn(args));

  expect(await holdstrue(["check"])).toMatchObject({ status: 1, stdout: expect.stringContaining("\nchecking\n") });
  repo.write("done.txt", "");
  expect(await holdstrue(["check"])).toMatchObject({ status: 0, stderr: "" });

  const made = await holdstrue(["task", "new", "-", "--json"], "# Raise the timeout\n\nMake it 5 s.\n");
  const { id, title } = JSON.parse(made.stdout);
  expect(title).toBe("Raise the timeout");

  // The notify command ends after the report is printed.
  const cancelled = await holdstrue(["task", "cancel", id]);
  expect(cancelled).toMatchObject({ status: 0, stderr: expect.stringContaining("it exited with 7") });

  expect(processState()).toEqual(before);
});
