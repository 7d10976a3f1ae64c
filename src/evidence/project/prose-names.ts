/** The prose that a project's code names, and so may read. */
import { orUndefined } from "../../text/errors.ts";
import { askGit } from "../../workspace/git.ts";
import { isTestPath, mayDeclareTests } from "../test-source/paths.ts";

export const ANY_NAME = "*";

/** The folders whose prose `init` may leave out. */
export const PROSE_FOLDERS = ["docs", "doc", ".changeset", ".github"];

const CODE = "js jsx mjs cjs ts tsx mts cts vue svelte py go rs rb sh bash bats".split(" ");
const SHELL = /\.(sh|bash|bats)$/;
/** Sphinx's config, and the hidden folders of site generators and agents. */
const SERVES_NO_CHECK = /(^|\/)(docs?\/(source\/)?conf\.py$|\.[\w-]+\/)/;

const FOLDER_NAMES = PROSE_FOLDERS.map((name) => name.replace(".", "\\.")).join("|");
const LISTING = "ls-files|readdir|read_dir|listdir|scandir|iterdir|glob|walk";
/** For git, which passes on only the lines that are worth a closer look. */
const CANDIDATE = `\\.[{(]?[a-z,|]*(md|rst)|readme|changelog|go:embed|["'\`/](${FOLDER_NAMES})|${LISTING}`;

const COMMENT = /^\s*(\/\/|\/?\*|#(?!!?\[))/;
const CODE_IN_COMMENT = /go:embed|include_str|"[^" ]+"/;
const ADDRESS = /\bhttps?:\/\/[^\s"'`]*/g;
const FILE_NAME = /(?<![\w.*$%{}-])([\w.*$%{}-]*)\.(?:[{(][\w,|?:]*?)?(md|rst)(?:\b|x\?)/gi;
const NOTICE = /(README|CHANGELOG)(?!\.(md|rst))|(?<=["'`/])(readme|changelog)(?=["'`*])/g;
const FOLDER = new RegExp(`(?<=["'\`/])(${FOLDER_NAMES})(?=["'\`]|$|/(?![\\w./-]*\\.\\w+["'\`]))`, "g");
const EMBEDS_ALL = /go:embed.*"\*"/;
const LISTS_ALL = new RegExp(
  `ls-files|(${LISTING})\\w*\\((["'\`](\\.[./]*|\\*\\*/\\*)["'\`]|[\\w.]*(root|repo|cwd))|(root|repo)\\w*\\.r?(${LISTING})`,
  "i",
);

/** Beyond this, all prose is taken to be read. */
const SEARCH_MS = 2000;

/** Patterns for the names of files and folders that a line speaks of. */
export function proseNamesIn(line: string): string[] {
  if (COMMENT.test(line) && !CODE_IN_COMMENT.test(line)) return [];

  const text = line.includes("go:embed") ? line.replace(/\s+(?:all:)?(\S+)/g, ' "$1"') : line.replace(ADDRESS, "");
  if (EMBEDS_ALL.test(text)) return [ANY_NAME];

  const files = [...text.matchAll(FILE_NAME)].map(
    ([, stem = "", ending]) => `${/^[a-z\d][\w.-]*$/i.test(stem) ? stem : "*"}.${ending}`,
  );
  const notices = (text.match(NOTICE) ?? []).map((name) => `${name.toUpperCase()}*`);
  return [...files, ...notices, ...(text.match(FOLDER) ?? [])];
}

/** The same for all the code that git does not ignore, whichever check runs it. */
export function proseNamedInCode(root: string, deadline: number): string[] {
  const plainOutput = ["--no-color", "--no-line-number", "--no-column", "--null", "--text"];
  const args = ["grep", "--untracked", "--no-recurse-submodules", ...plainOutput, "-i", "-E", CANDIDATE, "--"];
  const found = orUndefined(() =>
    askGit(root, [...args, ...CODE.map((ending) => `*.${ending}`)], {
      exitCodes: [0, 1],
      env: { LC_ALL: "C", GIT_LITERAL_PATHSPECS: "0", GIT_NOGLOB_PATHSPECS: "0", GIT_GLOB_PATHSPECS: "0" },
      deadline: Math.min(deadline, Date.now() + SEARCH_MS),
    }),
  );
  if (found === undefined) return [ANY_NAME];

  const names = found.split("\n").flatMap((row) => {
    const [path = "", line = ""] = row.split("\0");
    return namesAt(path, line);
  });
  return [...new Set(names)];
}

function namesAt(path: string, line: string): string[] {
  const isTest = isTestPath(path);
  if (!isTest && (SERVES_NO_CHECK.test(path) || SHELL.test(path))) return [];
  if (!COMMENT.test(line) && (isTest || mayDeclareTests(path)) && LISTS_ALL.test(line)) return [ANY_NAME];
  return proseNamesIn(line);
}
