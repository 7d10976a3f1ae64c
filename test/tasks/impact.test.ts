import { expect, test } from "vitest";
import { DESIGN, FEATURE, FIX, report, taskProject } from "../kit/tasks.ts";

const FILES = {
  "src/till.mjs": 'import { sum } from "./sum.mjs";\nexport const checkout = () => sum(1, 2);\n',
  "src/my app/greet.mjs": 'export const greet = () => "Hello";\n',
  "db/schema.sql": "CREATE TABLE orders (total int);\n",
  ".holdstrue/knowledge.yaml": `use_cases:
  pay: src/till.mjs#checkout
  welcome: src/my app/greet.mjs#greet
contracts:
  - { kind: database, path: db }
`,
};

test("design and review get slices, and a diff that reaches beyond the approved design goes back to that", () => {
  const wider = { ...DESIGN, boundary: ["src/sum.mjs", "src/my app/greet.mjs: the greeting", "db/"] };
  const repo = taskProject(
    {
      ...FEATURE,
      design: [report(DESIGN), report(wider)],
      implement: `${FIX}; sed -i s/Hello/Hi/ src/my*/greet.mjs; sed -i s/int/bigint/ db/schema.sql; echo So > notes.md`,
    },
    { files: FILES },
  );
  const task = repo.task("Mend the sum", "--workflow", "feature");
  const approveAndRun = () => {
    repo.holdstrue(["gate", "approve", task.id]);
    return task.run().gate.stage;
  };

  task.run();
  expect(repo.briefOf("design")).toMatch(/A slice of the code.*src\/till\.mjs:2/s);
  expect(repo.briefOf("locate")).not.toContain("A slice");
  expect(repo.json("gate", "show", task.id).background).toMatch(/can reach:\n {2}use cases: pay$/);

  expect(approveAndRun()).toBe("approach");
  expect(task.failures()).toMatchObject([
    {
      type: "design",
      route: "design",
      cause:
        "beyond the design's boundary, the diff changes the contracts db/schema.sql, and reaches the use cases welcome",
    },
  ]);

  expect(approveAndRun()).toBe("accept");
  expect(repo.briefOf("review")).toMatch(/A slice of the code.*welcome.*src\/till\.mjs:2/s);
});
