import { expect, test } from "vitest";
import { parseKnowledge } from "../root.ts";
import { withConfirmed, withDraft } from "./entries.ts";

const DRAFT = {
  services: [{ name: "true", folders: ["a, b/[id] #1"], stack: ["C#"], confirmed: false }],
  useCases: [{ name: "run: $& é", entries: [{ path: "é.go", symbol: "main" }], confirmed: false }],
  contracts: [{ kind: "database", path: "db", confirmed: false }],
  marks: ["123456"],
};

const BLOCKS = `# Café
contracts:   # ours
- kind: events
  path: 'bus'  # why

  # later
services:
    web:
        folders:
        - web

        stack: >
          Vue
use_cases: # none yet
`;

/** Whether `after` is `before` with only insertions. */
function keeps(before, after) {
  let kept = 0;
  for (const byte of after) if (byte === before[kept]) kept++;
  return kept === before.length;
}

test.each([
  ["block style", Buffer.from(BLOCKS)],
  ["a BOM, CRLF and no final newline", Buffer.from(`\ufeff${BLOCKS.trimEnd().replaceAll("\n", "\r\n")}`)],
  ["Latin-1", Buffer.from(BLOCKS, "latin1")],
  ["UTF-16", Buffer.from(`\ufeff${BLOCKS}`, "utf16le")],
  ["tabs", Buffer.from("services:\n\tweb:\n\t\tfolders: web\n")],
  ["flow style", Buffer.from("services: { web: web, }\ncontracts: [ ]\nuse_cases: {}\n")],
  ["JSON", Buffer.from('{\n  "version": 1,\n  "services": { "web": "web" }\n}\n')],
  ["document marks", Buffer.from("---\nversion: 1\n...\n# end\n")],
  ["only a comment", Buffer.from("# later")],
  ["nothing", Buffer.alloc(0)],
])("drafts are inserted, and can be confirmed, in a file with %s", (_, before) => {
  const after = withDraft(before, DRAFT);
  const [old, read] = [parseKnowledge(before), parseKnowledge(after)];

  expect(keeps(before, after)).toBe(true);
  expect(read).toMatchObject({
    services: [...old.services, ...DRAFT.services],
    useCases: DRAFT.useCases,
    contracts: [...old.contracts, ...DRAFT.contracts],
    drafted: DRAFT.marks,
  });
  expect(withConfirmed(withConfirmed(after, ["true", "db"]).bytes, []).confirmed).toMatchObject([
    { name: "run: $& é" },
  ]);
});

test("an edit that would change what else the file says is refused", () => {
  const shared = Buffer.from("services:\n  a: &both { folders: a, confirmed: false }\n  b: *both\n");
  expect(() => withConfirmed(shared, ["a"])).toThrow("cannot be edited as it is laid out");
});
