import { join } from "node:path";
import { expect, test } from "vitest";
import { repository } from "../../test/kit/repository.ts";
import { keyed } from "./cache.ts";
import { grantTrust, inForce, trustedConfigs } from "./trust.ts";
import { validateConfig } from "./validate.ts";

test("a config that 0.1.0 trusted with on-change written out is still trusted", () => {
  const path = join(repository().home, "trusted.json");
  const { config } = validateConfig([{ name: "config.yaml", bytes: Buffer.from("inform: on-change\ncollect: off") }]);
  const policy = { inform: true, reuse: true, nudge: true, hold: true, onChange: true, collect: false };
  grantTrust(path, "repository", { ...config, policy });

  expect(inForce({ ...keyed(config), changed: false }, trustedConfigs(path)).trusted).toBe(true);
});
