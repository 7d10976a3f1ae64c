import { expect, test } from "vitest";
import { type RemoteLogs, watchWith } from "./remote-watch.ts";

const logs = (label: string): RemoteLogs => ({ t1: { label: "1", owner: "f1" }, t2: { label, owner: "t2" } });

test("the watch names what has grown, and all at first and after an outage but not after a hiccup", async () => {
  let time = 0;
  let found: RemoteLogs | undefined;
  const look = watchWith(
    async () => found,
    () => time,
  );
  async function at(seconds: number, remoteLogs?: RemoteLogs) {
    time = seconds * 1000;
    found = remoteLogs;
    return [...(await look())];
  }

  expect(await at(0, logs("1"))).toEqual(["f1", "t2"]);
  expect(await at(100, logs("2"))).toEqual(["t2"]);
  expect([await at(200), await at(210, logs("2"))]).toEqual([[], []]);
  expect([await at(300), await at(490), await at(500, logs("2"))]).toEqual([[], [], ["f1", "t2"]]);
  expect(await at(600, logs("2"))).toEqual([]);
});
