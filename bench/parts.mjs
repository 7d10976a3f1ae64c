// Runs the benchmarks on generated repositories.
import { execFileSync } from "node:child_process";
import { rmSync } from "node:fs";
import { cpus } from "node:os";
import { fileURLToPath } from "node:url";
import { benchChecks } from "./checks.mjs";
import { benchFacts } from "./facts.mjs";
import { benchForests } from "./forests.mjs";
import { benchHooks } from "./hook.mjs";
import { benchHosts } from "./hosts.mjs";
import { benchIndex } from "./index.mjs";
import { benchReplay } from "./replay.mjs";
import { base, FILES, makeRepository, ROUNDS } from "./repository.mjs";
import { benchSigning } from "./signing.mjs";
import { benchSlices } from "./slices.mjs";
import { benchSnapshots } from "./snapshots.mjs";
import { benchTasks } from "./tasks.mjs";
import { benchTree } from "./tree.mjs";
import { benchUi } from "./ui.mjs";
import { benchVerdict } from "./verdict.mjs";

const PARTS = {
  hooks: benchHooks,
  checks: benchChecks,
  tree: benchTree,
  snapshots: () => benchSnapshots(ROUNDS),
  replay: benchReplay,
  facts: benchFacts,
  tasks: benchTasks,
  forests: benchForests,
  signing: benchSigning,
  cluster: () =>
    execFileSync(process.execPath, [fileURLToPath(new URL("cluster.mjs", import.meta.url))], { stdio: "inherit" }),
  index: benchIndex,
  slices: benchSlices,
  ui: benchUi,
  verdict: benchVerdict,
  hosts: benchHosts,
};

try {
  const wanted = process.argv.length > 3 ? process.argv.slice(3) : Object.keys(PARTS);
  const unknown = wanted.find((name) => !Object.hasOwn(PARTS, name));
  if (unknown) throw new Error(`There is no part "${unknown}". The parts are ${Object.keys(PARTS).join(", ")}.`);

  console.log(`Node ${process.version}, ${cpus().length} cores of ${cpus()[0].model}; ${FILES} files`);
  makeRepository();
  for (const name of wanted) await PARTS[name]();
} finally {
  rmSync(base, { recursive: true, force: true });
}
