import type { Command } from "commander";
import { reporting } from "../terminal/report.ts";

const keys = () => import("./key.ts");

export function addKeyCommands(root: Command): void {
  const key = root.command("key").description("show, trust and revoke the keys with which devices sign");

  reporting(key.command("show", { isDefault: true }).description("this device's key, and those it trusts"), async () =>
    (await keys()).show(),
  );
  reporting<{ name?: string }>(
    key
      .command("trust")
      .description("take the tasks and facts that a device signs")
      .argument("<key>", "as `holdstrue key show` prints it on that device")
      .option("--name <name>", "what to call the device"),
    async ([written = ""], options) => (await keys()).trust(written, options),
  );
  reporting(
    key.command("revoke").description("take nothing more that a device signs").argument("<key>", "a key, or its name"),
    async ([written = ""]) => (await keys()).revoke(written),
  );
}
