import { existsSync } from "node:fs";
import { dirname, join } from "node:path";
import { digest } from "../../basis/digest.ts";
import { CONFIG_FILE } from "../../config/config.ts";
import { configJsonSchema } from "../../config/schema.ts";
import { configTemplate } from "../../config/template.ts";
import { setupFor } from "../../evidence/project/setup-command.ts";
import { readText } from "../../workspace/files.ts";
import { mainCheckout, type Worktree } from "../../workspace/repository.ts";
import { type Manifest, manifestKey } from "../manifest.ts";
import { type CheckoutFile, isTracked } from "../tracking.ts";
import { proposalFor } from "./checks.ts";

/** What `init` does in `.holdstrue/`. */
export interface ConfigPlan {
  readonly config: string;
  /** The files of ours that are there afterwards, whoever wrote them. */
  readonly files: readonly CheckoutFile[];
  /** By path, the text to write. */
  readonly writes: ReadonlyMap<string, string>;
}

/** The config is written only where there is none. The schema is ours, and is kept up to date. */
export function planConfig(worktree: Worktree, team: boolean, manifest: Manifest): ConfigPlan {
  const root = team || existsSync(join(worktree.root, CONFIG_FILE)) ? worktree.root : mainCheckout(worktree);
  const config = join(root, CONFIG_FILE);
  const schema = join(dirname(config), "config.schema.json");
  const ignore = join(dirname(config), ".gitignore");
  const mayChange = (path: string) => team || !isTracked({ root, path });
  const writes = new Map<string, string>();

  if (!existsSync(config) && !isTracked({ root, path: config }))
    writes.set(config, configTemplate(proposalFor(worktree.root), setupFor(worktree.root)));
  const ourSchema = manifest.created[manifestKey(worktree, schema)] === digest(readText(schema) ?? "");
  if ((existsSync(schema) ? ourSchema : writes.has(config)) && mayChange(schema))
    writes.set(schema, configJsonSchema());
  if (team && !existsSync(ignore)) writes.set(ignore, "config.local.yaml\n");

  const files = [config, schema, ignore].filter((path) => writes.has(path) || existsSync(path));
  return { config, files: files.map((path) => ({ root, path })), writes };
}
