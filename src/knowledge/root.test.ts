import { expect, test } from "vitest";
import { repository } from "../../test/kit/repository.ts";
import { KNOWLEDGE_FILE, parseKnowledge, readKnowledge } from "./root.ts";

const read = (text) => parseKnowledge(Buffer.from(text));

test("a repository knows nothing until it has the file", () => {
  const repo = repository();
  expect(readKnowledge(repo.root)).toEqual({ services: [], useCases: [], contracts: [] });

  repo.write(
    KNOWLEDGE_FILE,
    `version: 1
services:
  billing: { folders: [./services/billing/], stack: [Go, 1.20], confirmed: no }
  web: apps\\web
use_cases:
  refund an order:
    - src/refund.ts#Refunds.create
    - cmd/refund
    - api.go#(*Server).Refund
contracts:
  - { kind: State machine, path: /src/order.ts }
`,
  );
  expect(readKnowledge(repo.root)).toEqual({
    services: [
      { name: "billing", folders: ["services/billing"], stack: ["Go", "1.20"], confirmed: false },
      { name: "web", folders: ["apps/web"], stack: [], confirmed: true },
    ],
    useCases: [
      {
        name: "refund an order",
        entries: [
          { path: "src/refund.ts", symbol: "Refunds.create" },
          { path: "cmd/refund" },
          { path: "api.go", symbol: "Server.Refund" },
        ],
        confirmed: true,
      },
    ],
    contracts: [{ kind: "state-machine", path: "src/order.ts", confirmed: true }],
  });
});

test.each(["a.py#pay", "a.py:pay", "a.py::pay", "[a.py#pay()]", "{ entries: ./a.py#pay }"])(
  "an entry point may be written %s",
  (written) =>
    expect(read(`use_cases:\n  pay: ${written}`).useCases[0].entries).toEqual([{ path: "a.py", symbol: "pay" }]),
);

test.each([
  ["version: 2", ':1: "version" must be 1. A later one needs a newer holdstrue.'],
  ["version: 1\nusecases: {}", ':2: unknown key "usecases". Did you mean "use_cases"?'],
  ["services:\n  a:\n    folder: src", ':3: unknown key "folder". Did you mean "folders"?'],
  ["services:\n  a: ../other", ':2: "services.a.folders" must be inside the repository'],
  ["services:\n  - billing", ':1: "services" must have a name for each'],
  ["use_cases:\n  pay:\n    entries:\n      - a.ts:12", ':4: "use_cases.pay.entries" names a line, which moves.'],
  ["contracts:\n  - { kind: protobuff, path: a }", ':2: "contracts.kind" is not known. Write "protobuf".'],
  ["contracts:\n  - { kind: events }", ':2: "contracts.path" must be a file or a folder.'],
  ["agents_md:\n  max_lines: many", ':2: "agents_md.max_lines" must be a whole number.'],
])("a mistake is named with its line: %j", (text, message) => {
  expect(() => read(text)).toThrow(KNOWLEDGE_FILE + message);
});
