import { expect, test } from "vitest";
import { play } from "../../../test/kit/recording.ts";
import { HOST_FORMATS } from "./all.ts";

const STARTS = {
  "claude-code": { type: "user", sessionId: "s", cwd: "/p", message: { content: "go" } },
  codex: { type: "session_meta", payload: { cwd: "/p" } },
  "gemini-cli": { sessionId: "s", projectHash: "h" },
  opencode: { info: { directory: "/p" }, messages: [] },
  pi: { type: "session", cwd: "/p" },
};
const STRANGERS = [null, 7, "text", [], {}, { type: 7 }, { info: {}, messages: [{ role: "user" }] }];

test.each(HOST_FORMATS)("$name knows its own files and no others", (format) => {
  const known = Object.keys(STARTS).filter((name) => format.matches([STARTS[name]]));

  expect(known).toEqual([format.name]);
  expect([format.matches([]), format.matches(STRANGERS)]).toEqual([false, false]);
});

test.each(HOST_FORMATS)("$name counts the values that it does not understand", (format) => {
  const { entries, skipped } = play(format, [STARTS[format.name], ...STRANGERS]);

  expect(entries[0].kind).toBe("begin");
  expect(skipped).toBe(STRANGERS.length);
});
