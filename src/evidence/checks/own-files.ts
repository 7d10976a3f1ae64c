/** What a file's name and state say of whether a check, and not a person, wrote it. Nothing else does. */
import { isReport as isKnownReport, isRebuilt } from "../../tree/snapshots/rebuilt.ts";
import { isTestPath } from "../test-source/paths.ts";

/** A file that was written while a check ran. */
export interface WrittenFile {
  readonly path: string;
  readonly tracked: boolean;
  /** Whether the run before this one wrote it too. */
  readonly again: boolean;
}

/**
 * `report`: the check's own, and no other check rests on it. `product`: its own, but others may. `perhaps`: it is
 * its own if the next run writes it too. `edit`: someone's work.
 */
export type WriteOrigin = "report" | "product" | "perhaps" | "edit";

/** Names that only tools use. */
const CACHE =
  /(^|\/)(__pycache__|\.(pytest|mypy|ruff)_cache|\.nyc_output|\.hypothesis|\.turbo|node_modules\/\.(cache|vite\w*))\/|(^|\/)\.(eslintcache|stylelintcache|coverage)$|\.(pyc|tsbuildinfo)$/;
const TOOL_FOLDER = /(^|\/)(\.cache|\.tmp|\.?coverage|htmlcov|test-(results|output|reports)|playwright-report)\//;
const REPORT_FOLDER = /(^|\/)(cache|\.?reports?|tmp|logs?)\//;
const REPORT_NAME =
  /(^|[/._-])(reports?|results?|junit|coverage|lcov|cache|timings?|durations)([._-][^/]*)?$|\.(log|tap|prof)$/i;
const BUILD_FOLDER =
  /(^|\/)(dist|build|out|target|\.next|\.nuxt|\.svelte-kit|\.tox|\.venv|node_modules|[^/]+\.egg-info)\//;
/** Below these, a folder named `cache` or `build` holds code. */
const SOURCE_FOLDER = /(^|\/)(src|lib|app|pkg|internal|cmd)\//;
const CODE =
  /\.([cm]?[jt]sx?|vue|svelte|astro|py[ix]?|go|rs|java|kts?|scala|rb|php|cs|swift|[ch](pp|xx|c|h)?|mm?|exs?|hs|lua|dart|zig|(ba|z)?sh|pl|sql|proto|graphql|s?css|toml|snap)$|(^|\/)(Makefile|Dockerfile|package\.json|go\.mod)$/;

export function isCode(path: string): boolean {
  return CODE.test(path);
}

export function isCache(path: string): boolean {
  return CACHE.test(path);
}

function isIn(folder: RegExp, path: string): boolean {
  const index = path.search(folder);
  return index >= 0 && !SOURCE_FOLDER.test(path.slice(0, index + 1));
}

export function isInToolFolder(path: string): boolean {
  return isIn(TOOL_FOLDER, path);
}

export function isReport(path: string): boolean {
  if (isInToolFolder(path)) return true;
  return !isCode(path) && (isIn(REPORT_FOLDER, path) || (REPORT_NAME.test(path) && !SOURCE_FOLDER.test(path)));
}

/** Whether nobody would give their own file this name, as they might `results.json` or `build/release.js`. */
export function isToolsByName(path: string): boolean {
  return isInToolFolder(path) || isKnownReport(path) || isRebuilt(path, false) || /\.(log|tap)$/.test(path);
}

export function originOf({ path, tracked, again }: WrittenFile): WriteOrigin {
  if (!tracked && isReport(path)) return "report";
  if (!tracked && isIn(BUILD_FOLDER, path)) return "product";

  const plausible = tracked ? isReport(path) && !isTestPath(path) : !isCode(path);
  if (!plausible) return "edit";
  return again ? "report" : "perhaps";
}
