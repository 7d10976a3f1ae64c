import { readdirSync, readFileSync } from "node:fs";
import { join } from "node:path";
import { Worker } from "@temporalio/worker";
import { expect, test } from "vitest";

/** Each is named for its workflow, and for the version of the code that wrote it. */
const HISTORIES = join(import.meta.dirname, "histories");

test("the histories that earlier versions of the workflow code wrote still replay", async () => {
  const names = readdirSync(HISTORIES);
  const histories = names.map((name) => ({
    workflowId: name,
    history: JSON.parse(readFileSync(join(HISTORIES, name), "utf8")),
  }));
  const options = {
    workflowsPath: join(import.meta.dirname, "../../dist/temporal-workflows.cjs"),
    bundlerOptions: {
      webpackConfigHook: (config) => ({
        ...config,
        resolve: { ...config.resolve, modules: [join(import.meta.dirname, "node_modules")] },
      }),
    },
  };

  const errors = {};
  for await (const { workflowId, error } of Worker.runReplayHistories(options, histories))
    errors[workflowId] = error?.message ?? null;

  expect(errors).toEqual({ "forest-1.json": null, "task-1.json": null });
});
