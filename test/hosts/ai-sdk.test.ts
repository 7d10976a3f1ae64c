import { expect, test } from "vitest";
import { aiSdkAbilities } from "../../src/hosts/ai-sdk/abilities.ts";
import { conformance } from "../kit/conformance.ts";
import { CONFIG, EVERY_STEP, lines } from "../kit/repository.ts";
import { isView, startAiSdk } from "./ai-sdk.ts";

conformance(aiSdkAbilities, startAiSdk);

const blocksOf = (items) => items.flatMap(({ content }) => content);
const isStub = ({ content }) => /^\[holdstrue\] Result of /.test(content);

test("the prefix changes only at a collection, the view is last, and what went can be fetched", async () => {
  const files = Array.from({ length: 24 }, (_, index) => [`f${index}.ts`, lines(100, (line) => `f${index}(${line});`)]);
  const { agent } = await startAiSdk({ ...Object.fromEntries(files), ...EVERY_STEP });
  await agent.shell("seq 1000 3000");
  for (const [name] of files) await agent.read(name);
  await agent.resume();
  await agent.shell("true");

  // Until the agent has read a file, there is nothing to say.
  const requests = agent.requests.slice(2).map(blocksOf);
  for (const blocks of requests) {
    expect(blocks.filter(({ cache_control }) => cache_control)).toEqual([blocks.at(-2)]);
    expect(blocks.filter(isView)).toEqual([blocks.at(-1)]);
  }

  const prefixes = requests.map((blocks) => blocks.filter((block) => !isView(block)));
  const bytes = ({ cache_control, ...block }) => JSON.stringify(block);
  const collections = prefixes.slice(1).filter((blocks, index) => {
    const changed = prefixes[index].flatMap((old, at) => (bytes(old) === bytes(blocks[at]) ? [] : [[old, blocks[at]]]));
    for (const [old, fresh] of changed) expect([isStub(old), isStub(fresh)]).toEqual([false, true]);
    return changed.length > 0;
  });
  expect(collections.length).toBeGreaterThan(0);
  expect(collections.length).toBeLessThan(prefixes.at(-1).filter(isStub).length);

  const [, id] = /"seq 1000 3000".* holdstrue_result with id (\d+)/.exec(prefixes.at(-1).find(isStub).content);
  expect((await agent.call("holdstrue_result", { id: Number(id) })).output).toMatch(/^1000\n1001\n[\d\n]+3000$/);
  expect((await agent.read("f0.ts")).output).toContain("f0(50);");
});

test("a change is in the view at once, and its notice is stored with an error too", async () => {
  const { repo, agent } = await startAiSdk({ "config.ts": CONFIG, ...EVERY_STEP });
  await agent.read("config.ts");
  repo.personReplaces("config.ts", "= 3", "= 5");

  const failed = await agent.edit("config.ts", "not there", "x");
  expect(failed).toMatchObject({ isError: true, output: expect.stringContaining("The file lacks that text.") });
  expect(failed.said).toContain("1 + export const MAX_RETRY = 5;");
  expect(blocksOf(agent.requests.at(-1)).at(-1).text).toContain("config.ts: 1 stale (changed, not by you)");
});
