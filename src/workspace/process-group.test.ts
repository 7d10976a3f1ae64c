import { expect, test } from "vitest";
import { runInGroup } from "./process-group.ts";

async function run(script, signal = new AbortController().signal, heard = () => undefined) {
  let output = "";
  const onOutput = (chunk) => {
    output += chunk;
    heard();
  };
  const code = await runInGroup({ script, cwd: "/", env: { PATH: "/usr/bin:/bin" }, signal, onOutput });
  return { code, output };
}

test("no output of a command that ends at once is lost, however busy the machine", async () => {
  const results = await Promise.all(Array.from({ length: 100 }, () => run("echo said; exit 3")));

  expect(new Set(results.map((each) => JSON.stringify(each)))).toEqual(new Set(['{"code":3,"output":"said\\n"}']));
});

test("a command that is ended gets SIGTERM first, and can tidy up", async () => {
  const ending = new AbortController();
  const result = await run(
    "trap 'echo tidied; exit' TERM; echo begun; while :; do sleep 0.01; done",
    ending.signal,
    () => ending.abort(),
  );

  expect(result).toEqual({ code: null, output: expect.stringContaining("tidied") });
});
