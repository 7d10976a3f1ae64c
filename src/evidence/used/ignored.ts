/** Which ignored files a check may rest on: settings, source and fixtures, but nothing that a program keeps as it runs. */
import { basename, join } from "node:path";
import type { Check } from "../../config/config.ts";
import { orUndefined } from "../../text/errors.ts";
import { asPattern } from "../../text/patterns.ts";
import { filesOnDisk } from "../../tree/content.ts";
import { folderOf, within } from "../../tree/paths.ts";
import type { Repo } from "../../tree/repo.ts";
import type { Scan } from "../../tree/scan.ts";
import { isReport as isKnownReport, isLoadable, isLockFile, isRebuilt } from "../../tree/snapshots/rebuilt.ts";
import { askGit } from "../../workspace/git.ts";
import { isCode, isReport } from "../checks/own-files.ts";
import { at, readData } from "../project/data.ts";
import type { TracedCall } from "../project/trace.ts";
import { isTestData, isTestPath } from "../test-source/paths.ts";

const SETTINGS =
  /(^|\/)(\.env(\.[^/]*)?|[^/]+\.env|\.dev\.vars|\.(npm|yarn|nvm)rc|\.(\w+-version|tool-versions)|\.pnp\.cjs|go\.work)$/;
const DATA = /\.(json[c5]?|ya?ml|ini|cfg|conf|properties|html|xml|gql|mo|so|dylib|pyd|node|wasm)$/;
/** Editors, agents and dev servers keep their state in a folder whose name starts with a dot. */
const STATE =
  /(^|\/)(\.(?!_*gen)[^/]+|te?mp|uploads|storage|media|sessions?|run|var|[\w-]*(pg|db|mysql|redis)[_-]?data)\//;
const SOURCE_FOLDER = /(^|\/)(src|lib|app|pkg|internal|cmd)\//;

export const isSettings = (path: string) => SETTINGS.test(path) && !/\.(sw[a-p]|bak|example|sample)$/.test(path);

/** Of a file or a folder. */
export function isSource(path: string): boolean {
  const state = STATE.exec(path);
  if (state && (state[2]?.startsWith(".") || !SOURCE_FOLDER.test(path.slice(0, state.index + 1)))) return false;
  if (isRebuilt(path, true) && !(isLoadable(path) && !path.endsWith("/") && DATA.test(path))) return false;
  if (path.endsWith("/")) return true;

  const isOutput = isReport(path) || isKnownReport(path);
  return isCode(path) || isLockFile(path) || (!isOutput && (DATA.test(path) || isTestData(path)));
}

/** The ignored folders of build output that the command, a test, an import or a package of the workspace names. */
export function usedBuilds(
  { worktree }: Repo,
  present: Scan,
  check: Check,
  calls: readonly TracedCall[],
  deadline: number,
) {
  const files = filesOnDisk(worktree.root);
  const words = [check.run, ...calls.flatMap(({ argv }) => argv)].join(" ");
  const isInTests = (pattern: string) => {
    const args = ["grep", "-lIE", "--untracked", "-e", pattern, "--", ":!*.json", ":!*.md"];
    const found = orUndefined(() => askGit(worktree.root, args, { deadline, exitCodes: [0, 1] }));
    return found?.split("\n").filter(isCode).some(isTestPath) ?? true;
  };
  const named = new Map<string, boolean>();

  function isUsed(folder: string): boolean {
    const name = asPattern(basename(folder));
    const parent = folderOf(folder.slice(0, -1));
    const manifest = readData(files, within(parent, "package.json"));
    const isEntry = new RegExp(`[/"]${name}/`).test(
      JSON.stringify(["main", "exports"].map((key) => at(manifest, key))),
    );
    if ((isEntry && parent !== "") || new RegExp(`(^|[ =/])${name}/`).test(words)) return true;

    const own = isEntry ? `|["']${asPattern(String(at(manifest, "name")))}["'/]` : "";
    if (!named.has(name)) named.set(name, isInTests(`["'/]${name}["'/]${own}`));
    return named.get(name) === true;
  }

  return present.files.ignored.filter((path) => path.endsWith("/") && isLoadable(path) && isUsed(path));
}

/**
 * What a `tsconfig.json` takes from an ignored folder such as `.svelte-kit/`. A dev server adds to the folders of types
 * as it goes, so those count only for a type check.
 */
export function generatedTypes({ worktree }: Repo, present: Scan, calls: readonly TracedCall[]): string[] {
  const files = filesOnDisk(worktree.root);
  const checksTypes = calls.some(({ argv: [name = ""] }) => /(^|\/)((vue-)?tsc|tsgo|svelte-check)$/.test(name));

  return present.files.ignored
    .filter((path) => /(^|\/)\.[^/]+\/$/.test(path))
    .flatMap((folder) => {
      const parent = folderOf(folder.slice(0, -1));
      const config = readData(files, within(parent, "tsconfig.json"));
      const named = JSON.stringify(["extends", "references", "include", "files"].map((key) => at(config, key)));
      const paths = (named.match(/(?<=")\.[^"*]+/g) ?? []).map((path) => join(parent, path));
      return paths.filter(
        (path) => path.startsWith(folder) && path !== folder && (checksTypes || /\.(json|ts)$/.test(path)),
      );
    });
}
