// A copy of a project that rests on nothing in the original, with a home of its own and holdstrue set up.
import { execFileSync, spawnSync } from "node:child_process";
import {
  existsSync,
  lstatSync,
  mkdirSync,
  readdirSync,
  readFileSync,
  readlinkSync,
  rmSync,
  symlinkSync,
  writeFileSync,
} from "node:fs";
import { homedir } from "node:os";
import { delimiter, dirname, isAbsolute, join, resolve } from "node:path";
import { dist } from "../small-repository.mjs";

/** The history is left out, since a linked worktree's leads back to the original. So are the person's own hooks. */
const LEFT_OUT = [".git", ".claude"];
const VIRTUAL_ENVIRONMENTS = [".venv", "venv"];
/** Installers write the project's own path into these: editable installs, and the scripts that start a tool. */
const HAS_OWN_PATH =
  /\/site-packages\/([^/]+\.(pth|egg-link)|__editable__[^/]*\.py)$|\/(\.?venv\/bin|node_modules\/\.bin)\/[^/]+$/;
const INHERITED =
  /^(LANG|LC_\w+|TZ|CC|CXX|CGO_\w+|GO(ROOT|FLAGS|PROXY|TOOLCHAIN)|UV_(OFFLINE|NO_SYNC)|PYTHONPATH|VIRTUAL_ENV)$/;

/** Where toolchains and fetched packages are, which the throw-away home would hide. */
const TOOLCHAINS = {
  CARGO_HOME: ".cargo",
  RUSTUP_HOME: ".rustup",
  GOPATH: "go",
  PYENV_ROOT: ".pyenv",
  COREPACK_HOME: ".cache/node/corepack",
};

/** Gives what is in `original` the same place in `root`, in any text. */
function mover(original, root) {
  const literal = original.replace(/[^\w/]/g, "\\$&");
  return (text) => text.replace(new RegExp(`${literal}(?![\\w.-])`, "g"), () => root);
}

function relocate(folder, moved) {
  for (const entry of readdirSync(folder, { withFileTypes: true })) {
    const path = join(folder, entry.name);
    if (entry.name === ".git" || entry.name === "__pycache__") rmSync(path, { recursive: true });
    else if (entry.isDirectory()) relocate(path, moved);
    else if (entry.isSymbolicLink()) relocateLink(path, moved);
    else if (entry.isFile() && HAS_OWN_PATH.test(path)) relocateText(path, moved);
  }
}

function relocateLink(path, moved) {
  const target = readlinkSync(path);
  if (!isAbsolute(target) || moved(target) === target) return;

  rmSync(path);
  symlinkSync(moved(target), path);
}

function relocateText(path, moved) {
  const text = lstatSync(path).size < 1_000_000 ? readFileSync(path, "utf8") : "";
  if (!text.includes("\0") && moved(text) !== text) writeFileSync(path, moved(text));
}

/** An editable install in a Python outside the project names the original. This puts the copy before it. */
function editableFolders(env, original) {
  const script = `
import os, sys
print(*sys.path, sep="\\n")
for name, module in list(sys.modules.items()):
    if name.startswith("__editable__"):
        print(*map(os.path.dirname, getattr(module, "MAPPING", {}).values()), sep="\\n")`;
  const { stdout } = spawnSync("python3", ["-Bc", script], { env, cwd: env.HOME, encoding: "utf8" });
  return (stdout ?? "").split("\n").filter((folder) => `${folder}/`.startsWith(`${original}/`));
}

function environmentOf(original, base, root) {
  const moved = mover(original, root);
  const inherited = Object.entries(process.env).filter(([name]) => INHERITED.test(name));
  const toolchains = Object.entries(TOOLCHAINS)
    .map(([name, folder]) => [name, process.env[name] ?? join(homedir(), folder)])
    .filter(([, folder]) => existsSync(folder));
  const virtual = VIRTUAL_ENVIRONMENTS.map((name) => join(root, name)).find((folder) => existsSync(`${folder}/bin`));

  // `npm run` puts our own tools on the PATH, and the project must not find those.
  const ours = resolve(dist, "../node_modules/.bin");
  const path = process.env.PATH.split(delimiter).filter((folder) => folder !== ours);
  const env = {
    ...Object.fromEntries([...toolchains, ...inherited.map(([name, value]) => [name, moved(value)])]),
    ...(virtual && { VIRTUAL_ENV: virtual }),
    PATH: [...(virtual ? [`${virtual}/bin`] : []), ...path.map(moved), dirname(process.execPath)].join(delimiter),
    HOME: join(base, "home"),
    TMPDIR: join(base, "tmp"),
    GIT_CONFIG_NOSYSTEM: "1",
    npm_config_update_notifier: "false",
  };

  const folders = [...editableFolders(env, original).map(moved), ...(env.PYTHONPATH ? [env.PYTHONPATH] : [])];
  return folders.length > 0 ? { ...env, PYTHONPATH: folders.join(delimiter) } : env;
}

function commitAll(original, root, env) {
  const git = (args, input) => execFileSync("git", args, { cwd: root, env, input, stdio: "pipe" });
  const listing = ["ls-files", "-z", "--cached", "--ignored", "--exclude-standard"];
  const trackedButIgnored = (spawnSync("git", listing, { cwd: original, encoding: "utf8" }).stdout ?? "")
    .split("\0")
    .filter((path) => path && existsSync(join(root, path)));

  git(["init", "-q"]);
  git(["add", "-A"]);
  git(["update-index", "--add", "-z", "--stdin"], trackedButIgnored.map((path) => `${path}\0`).join(""));
  git(["-c", "gc.auto=0", "-c", "user.name=bench", "-c", "user.email=bench@example.com", "commit", "-qm", "start"]);
}

/** Copies `original` into the empty folder `base`, and runs `init` there. */
export function openProject(original, base) {
  const root = join(base, "repo");
  for (const folder of ["repo", "home", "tmp"]) mkdirSync(join(base, folder));

  const names = readdirSync(original).filter((name) => !LEFT_OUT.includes(name));
  execFileSync("cp", ["-a", ...names.map((name) => join(original, name)), root]);
  relocate(root, mover(original, root));

  const env = environmentOf(original, base, root);
  commitAll(original, root, env);

  function holdstrue(...args) {
    const argv = [join(dist, "holdstrue.cjs"), ...args, "--json"];
    const { stdout, stderr } = spawnSync(process.execPath, argv, { cwd: root, env, encoding: "utf8" });
    if (!stdout.startsWith("{")) throw new Error(`holdstrue ${args.join(" ")} failed: ${stderr}`);
    return JSON.parse(stdout);
  }

  const { problem } = holdstrue("init", "--host", "claude", "--hooks", "command");
  if (problem) throw new Error(problem);

  const checks = holdstrue("trust").checks.filter(({ when }) => when === "stop");
  return { base, root, env, holdstrue, checks };
}
