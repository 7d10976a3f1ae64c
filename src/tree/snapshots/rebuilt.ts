/**
 * Which files a tool makes. A name that is missing here costs a copy and perhaps a needless hold. One too many costs
 * work, so what is not kept at all must be beyond doubt. Paths are from the worktree's root, and a folder's ends in a slash.
 */
import { basename, dirname, extname } from "node:path";

/** The patterns are compiled at their first use, which most hooks never come to. */
function matcher(names: string, end: string): (path: string) => boolean {
  let pattern: RegExp | undefined;
  return (path) => {
    const choices = () => names.trim().replaceAll(".", "\\.").replaceAll("*", "[^/]*").split(/\s+/).join("|");
    pattern ??= new RegExp(`(^|/)(${choices()})${end}`);
    return pattern.test(path);
  };
}
const inFolder = (names: string) => matcher(names, "/");
const named = (names: string) => matcher(names, "$");

/** Dependencies and caches, whether or not git ignores them. */
const inCache =
  inFolder(`node_modules bower_components jspm_packages .pnpm-store __pycache__ __pypackages__ site-packages
  .venv .tox .nox *.egg-info .hypothesis .ipynb_checkpoints .*_cache .holdstrue/inbox`);
const isLitter = named(`.DS_Store Thumbs.db .*.swp .*.swo .*.swx .#* *.pyc *.pyo *.tsbuildinfo .eslintcache
  .stylelintcache *-shm *.pid .nfs*`);

/** Where git ignores them. Otherwise they may be the project's own. */
const inBuild = inFolder(`dist dist-* build build-* _build .build cmake-build-* bazel-* out target obj vendor deps Pods
  DerivedData zig-out coverage htmlcov storybook-static playwright-report test-results _site cache logs log .vs
  .cache .*-cache .yarn/unplugged .npm .eggs .gradle .next .nuxt .output .svelte-kit .astro .angular .turbo .nx .vite
  .docusaurus .expo .dart_tool .terraform .stack-work .nyc_output .direnv .devenv .pixi`);
const isProduct = named(`*.o *.obj *.a *.so *.so.* *.dylib *.dll *.exe *.lib *.lo *.la *.class *.pyd *.node *.wasm
  *.gcda *.gcno *.log *.log.* *.js.map *.css.map *.ts.map .coverage .coverage.* .pnp.* .idea/workspace.xml`);

/** What people leave even among a tool's files. */
export const isPersonal =
  named(`.env .env.* *.env *.pem *.key *.local *.local.* notes*.md notes*.txt NOTES* todo*.md todo*.txt
  TODO* plan*.md PLAN*`);
const isText = named("*.md *.txt *.org *.rst");
const inPersonalFolder = inFolder("uploads media storage notes private");

/** A folder with one of these files is a cache or a Python environment, by its own word. */
export const CACHE_MARKS = ["CACHEDIR.TAG", "pyvenv.cfg", "conda-meta", "CMakeCache.txt"];

/** Whether an untracked file or folder is not worth a copy. */
export function isRebuilt(path: string, isIgnored: boolean): boolean {
  if (inCache(path) || isLitter(path)) return true;
  return isIgnored && !isPersonal(path) && (isProduct(path) || (inBuild(path) && !isText(path)));
}

const inDistribution = inFolder("dist dist-* build build-* out");
const isLibrary = named("*.so *.so.* *.dylib *.dll *.pyd *.node *.wasm");

/** Whether it is build output that a test may load. */
export function isLoadable(path: string): boolean {
  return (inDistribution(path) || isLibrary(path)) && !inCache(path) && !isLitter(path);
}

/** Whether a folder that is rebuilt may have a person's files at its top. */
export function mayHoldWork(folder: string): boolean {
  return !inCache(folder);
}

const inOutput = inFolder(`bin lib libs es esm cjs umd types typings gen generated __generated__ public site reports
  docs/api apidocs api-docs _generated  .idea .husky/_`);
export const isOutputFile =
  named(`*.d.ts *.d.mts *.d.cts *.min.* *.generated.* *.gen.* *_generated.* *.pb.* *_pb2*.py *.tgz *.jar *.mo
  *.out *.test *.tmp *.d *~ *-wal *-journal _version.py tags TAGS config.status stats.html`);
export const isReport = named(`junit*.xml coverage.xml coverage.json coverage.txt coverage.html cover*.out
  lcov.info *.prof *.whl`);
export const isExpectedOutput = named("*.snap *.golden *.ambr");
const isObjectFile = named("*.o *.a *.so *.dylib *.class *.pyd *.gcda *.gcno");
const isCompiled = named("*.js *.cjs *.mjs *.css *.html *.c *.cpp *.pdf");
const isSettingsOrData = named(`*.yml *.yaml *.toml *.ini *.conf *.cfg *.properties *.tfvars .*rc *.sh *.db *.sqlite
  *.sqlite3 *secret* *credential* config.* settings.* *settings*.py *.csv *.tsv`);
const isDatabase = named("*.db *.sqlite *.sqlite3");

export const isLockFile = named(
  "*.lock *.lockb *-lock.json *-lock.yaml *.lock.json *.lock.hcl npm-shrinkwrap.json go.sum",
);

/**
 * Whether an ignored file is most likely a tool's output. It is kept all the same, but counts as nobody's work.
 * `namesIn` gives the names in a folder, among which its source may be.
 */
export function isOutput(path: string, namesIn: (folder: string) => readonly string[]): boolean {
  if (isRebuilt(path, true)) return true;
  if (isPersonal(path)) return false;
  if (inBuild(path) || isLockFile(path) || isOutputFile(path) || isReport(path)) return true;
  if (inPersonalFolder(path)) return false;
  if (inOutput(path)) return isCompiled(path) || !isSettingsOrData(path) || /(^|\/)\.(idea|husky)\//.test(path);

  // A program with no extension, or a compiled file, that stands beside a source of its name.
  const name = basename(path);
  const stem = basename(path, extname(path));
  const isSource = (other: string) => other !== name && basename(other, extname(other)) === stem;
  return (isCompiled(path) || name === stem) && namesIn(dirname(path)).some(isSource);
}

export function isWrittenByHand(path: string): boolean {
  return isPersonal(path) || isText(path) || (isSettingsOrData(path) && !isDatabase(path));
}

export const isProse = named("*.md *.mdx *.markdown *.txt *.org *.rst *.adoc");

const GENERATED_MARK =
  /@generated|(auto|automatically|code)[- ]?generated|generated\b.*\bdo not (edit|modify)|snapshot v\d/i;

/** Whether a file's first lines say that a tool writes it. */
export function isGenerated(lines: readonly string[]): boolean {
  return lines.slice(0, 5).some((line) => GENERATED_MARK.test(line.slice(0, 300)));
}

/** Whether a file that git does not have is a compiler's or a test runner's, by its name or as a program by its first bytes. */
export function isBuilt(path: string, bytes: Buffer): boolean {
  const start = bytes.toString("hex", 0, 4);
  return start === "7f454c46" || start === "cffaedfe" || isReport(path) || (isObjectFile(path) && bytes.includes(0));
}
