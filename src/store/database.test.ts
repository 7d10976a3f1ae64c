import { expect, onTestFinished, test, vi } from "vitest";
import { Database } from "./database.ts";

test("a transaction that throws, or is told to roll back, leaves nothing and counts as no commit", () => {
  const database = new Database(":memory:");
  onTestFinished(() => database.close());
  database.exec("CREATE TABLE rows (value)");
  database.onCommit = vi.fn();
  const insert = (value) => database.run("INSERT INTO rows VALUES (?)", value);
  const failing = () => {
    insert("thrown");
    throw new Error("failed");
  };

  expect(() => database.transaction(failing)).toThrow("failed");
  database.transaction(() => insert("tried"), "ROLLBACK");
  database.transaction(() => insert("kept"));

  expect(database.all("SELECT value FROM rows").map(({ value }) => value)).toEqual(["kept"]);
  expect(database.onCommit).toHaveBeenCalledTimes(1);
});
