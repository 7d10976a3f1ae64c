import { join } from "node:path";
import { expect, onTestFinished, test } from "vitest";
import { repository } from "../../test/kit/repository.ts";
import { Database } from "./database.ts";

test("what is remembered outlives neither another connection's write nor a rollback", () => {
  const path = join(repository().base, "test.db");
  const [ours, theirs] = [new Database(path), new Database(path)];
  onTestFinished(() => [ours, theirs].forEach((each) => void each.close()));
  const count = () => ours.remember("count", "", () => `${ours.all("SELECT * FROM rows").length}`);
  ours.exec("CREATE TABLE rows (value)");
  expect(count()).toBe("0");

  theirs.exec("INSERT INTO rows VALUES (1)");
  expect(count()).toBe("1");

  const failing = () => {
    ours.exec("INSERT INTO rows VALUES (2)");
    ours.forget("count");
    throw new Error(`saw ${count()}`);
  };
  expect(() => ours.transaction(failing)).toThrow("saw 2");
  expect(count()).toBe("1");

  ours.exec("BEGIN; INSERT INTO rows VALUES (2)");
  ours.forget("count");
  expect(count()).toBe("2");
  ours.exec("ROLLBACK; BEGIN");
  expect(count()).toBe("1");
});
