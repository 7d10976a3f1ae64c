import { mkdtempSync, rmSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { PROBE_VARIABLE } from "../../hosts/hooks/answer.ts";
import { readText } from "../../workspace/files.ts";

/**
 * Runs something that should start our hook or plugin, with an environment in which that writes how it fared.
 * `reports` is undefined if nothing of ours ran. `failure` is what `start` itself found wrong.
 */
export async function probe(
  start: (env: NodeJS.ProcessEnv) => Promise<string | undefined>,
): Promise<{ failure: string | undefined; reports: string[] | undefined }> {
  const folder = mkdtempSync(join(tmpdir(), "holdstrue-doctor-"));
  try {
    const file = join(folder, "probe");
    const failure = await start({ ...process.env, HOLDSTRUE_OFF: "", [PROBE_VARIABLE]: file });
    return { failure, reports: readText(file)?.trim().split("\n") };
  } finally {
    rmSync(folder, { recursive: true, force: true });
  }
}
