/** The variables that a run had. One counts only if the project or a tool names it. */
import type { Check } from "../../config/config.ts";
import { idOf } from "../../tree/listings.ts";
import type { Repo } from "../../tree/repo.ts";
import type { Scan } from "../../tree/scan.ts";
import { askGit } from "../../workspace/git.ts";
import { IDLE_VARIABLE } from "../agent-runs/matching.ts";
import type { Runner } from "../checks/receipt.ts";
import { keyedDigest } from "./key.ts";

/** By name, a short keyed digest of each value. */
export type UsedVariables = Readonly<Record<string, string>>;

/** What the project's files say of each name that has been asked about. */
interface Named {
  readonly version: 1;
  readonly tree: string;
  readonly names: Record<string, boolean>;
}

const FILE = "variables.json";

const OF_TOOLS =
  /^(NODE_(ENV|OPTIONS|PATH|TLS_\w+)|(BABEL|RAILS|RACK|MIX|APP|FLASK)_ENV|(VITE|VITEST|JEST|TS_NODE|ESLINT|PYTEST|DJANGO|MYPY|RUFF|CGO)_\w+|PYTHON(PATH|HOME|HASHSEED|WARNINGS|OPTIMIZE|SAFEPATH|DEVMODE)|MYPYPATH|PYENV_VERSION|GO(FLAGS|OS|ARCH|DEBUG|EXPERIMENT|WORK|TOOLCHAIN)|RUST(FLAGS|DOCFLAGS|UP_TOOLCHAIN)|CARGO_(BUILD|PROFILE)_\w+|C(C|XX|FLAGS|XXFLAGS)|LDFLAGS|MAKEFLAGS|JAVA_TOOL_OPTIONS|PG(HOST|PORT|USER|DATABASE)|TZ)$/;
/** A terminal, a shell, an editor, a package manager or holdstrue sets these for itself. */
const OF_TERMINAL =
  /^(_.*|PATH|MANPATH|HOME|USER(NAME)?|LOGNAME|HOST(NAME)?|SHELL|SHLVL|(OLD)?PWD|PS\d|PROMPT(_COMMAND)?|HIST[A-Z]*|TE?MP|TMP(DIR|PREFIX)|MAIL|(\w+_)?(EDITOR|PAGER|ASKPASS)|VISUAL|BROWSER|LESS(OPEN|CLOSE|CHARSET|_TERMCAP_.*)?|LANG(UAGE)?|LC_.*|(NO_|FORCE_|CLI|LS_?|CARGO_TERM_)?COLOR(S|TERM|FGBG|_FORCE)?|(I|WEZ|X|GNOME_)?TERM(INAL|INFO|CAP)?(_.*)?|TTY|COLUMNS|LINES|(WAYLAND_)?DISPLAY|WINDOW(ID)?|STY|TMUX.*|ZELLIJ.*|(SSH|XDG|DBUS|GPG|GIT|VTE|WT|KITTY|KONSOLE|ALACRITTY|GHOSTTY|VSCODE|DIRENV|SUDO|BASH|ZSH|HOLDSTRUE|npm|pnpm|PNPM|NVM|FNM|CONDA)_.*|VIRTUAL_ENV.*|NODE|INIT_CWD)$/;
/** A host may keep these from the agent's shell, and not from its hooks. */
const SECRET = /KEY|SECRET|TOKEN/i;

export function presentVariables({ worktree, home }: Repo): UsedVariables {
  const keyed = keyedDigest(home);
  // A launcher that pnpm has written adds its own folders.
  const paths = process.env.NODE_PATH?.split(":").filter((path) => !path.includes("/.pnpm/"));
  const variables = Object.entries({ ...process.env, NODE_PATH: paths?.join(":") || undefined });
  const own = variables.filter(
    ([name, value]) =>
      /^\w+$/.test(name) &&
      value !== undefined &&
      !OF_TERMINAL.test(name) &&
      !IDLE_VARIABLE.test(name) &&
      // A host tells its hooks where the project is, and not the agent's shell.
      !(value === worktree.root && /_(DIR|ROOT|CWD)$/.test(name)),
  );
  return Object.fromEntries(own.map(([name, value]) => [name, keyed(`${name}=${value}`).slice(0, 6)]));
}

export function changedVariables(repo: Repo, present: Scan, check: Check, then: UsedVariables, by: Runner): string[] {
  const now = presentVariables(repo);
  // A person may set a variable for their own run. Of an agent's shell, only some are known.
  const isComparable = (name: string) =>
    repo.environment === "shell" ||
    (by.kind !== "person" && (by.kind !== "agent" || (name in then && !SECRET.test(name))));
  const names = Object.keys({ ...then, ...now }).filter((name) => then[name] !== now[name] && isComparable(name));
  const isPlain = (name: string) => OF_TOOLS.test(name) || check.run.match(/\w+/g)?.includes(name);
  const named = namedAmong(
    repo,
    present,
    names.filter((name) => !isPlain(name)),
  );
  return names.filter((name) => isPlain(name) || named[name]);
}

/** Settings may be declared in small letters, and read from the same name in capitals. */
function namedAmong(
  { evidenceStore, worktree, deadline }: Repo,
  present: Scan,
  names: readonly string[],
): Named["names"] {
  if (names.length === 0) return {};

  const tree = idOf(present.tree);
  const kept = evidenceStore.readRecord<Named>(FILE, 1);
  const known = kept?.tree === tree ? kept.names : {};
  const asked = names.filter((name) => !Object.hasOwn(known, name));
  if (asked.length === 0) return known;

  const spellingsOf = (name: string) => (name.includes("_") ? [name, name.toLowerCase()] : [name]);
  const leftOut = ["*.md", "*.rst", "*.lock", "*-lock.*", ".*/*"].map((glob) => `:!${glob}`);
  const patterns = asked.flatMap(spellingsOf).flatMap((name) => ["-e", name]);
  const found = askGit(
    worktree.root,
    ["grep", "-ohwIF", "--no-color", "--no-line-number", "--no-column", "--untracked", ...patterns, "--", ...leftOut],
    { deadline, exitCodes: [0, 1] },
  );
  const words = new Set(found?.split("\n"));

  for (const name of asked) known[name] = found === undefined || spellingsOf(name).some((each) => words.has(each));
  const named: Named = { version: 1, tree, names: known };
  if (found !== undefined) evidenceStore.writeRecord(FILE, named);
  return known;
}
