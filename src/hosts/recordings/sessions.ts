import { join, resolve } from "node:path";
import { realPath, statOf } from "../../workspace/files.ts";
import { projectHash } from "../gemini/root.ts";
import { fieldsAt, isFields, parseJson } from "../payload.ts";
import { filesIn, isWithin, namesIn, recordedFolder, startOf, type Whereabouts } from "./session-files.ts";

const JSON_LINES = /\.jsonl$/;
const MAX_SETTINGS_BYTES = 1024 * 1024;
/** Claude Code shortens a longer name, and ends it with a hash. */
const MAX_PROJECT_NAME = 200;

/**
 * The recordings on this computer of sessions that ran in these worktrees or below them. Never throws.
 * OpenCode's are not among them: it keeps its sessions in a database.
 */
export function ownSessions(roots: readonly string[], home: string): string[] {
  const where = { home, roots: roots.flatMap((root) => [resolve(root), realPath(resolve(root))]) };
  return [...new Set([claudeSessions, codexSessions, geminiSessions, piSessions].flatMap((find) => find(where)))];
}

/** A project's name is its path with dashes, so `/a/b` and `/a-b` share one. */
function claudeSessions({ roots, home }: Whereabouts): string[] {
  const projects = join(process.env.CLAUDE_CONFIG_DIR || join(home, ".claude"), "projects");
  const names = roots.map((root) => root.replace(/[^a-zA-Z0-9]/g, "-").slice(0, MAX_PROJECT_NAME));
  return namesIn(projects)
    .filter((project) => names.some((name) => project.startsWith(name)))
    .flatMap((project) => [
      ...filesIn(join(projects, project), JSON_LINES),
      ...namesIn(join(projects, project)).flatMap((session) =>
        filesIn(join(projects, project, session, "subagents"), /^agent-.*\.jsonl$/, 2),
      ),
    ])
    .filter((path) => isWithin(recordedFolder(path), roots));
}

function codexSessions({ roots, home }: Whereabouts): string[] {
  const folder = process.env.CODEX_HOME || join(home, ".codex");
  return ["sessions", "archived_sessions"]
    .flatMap((name) => filesIn(join(folder, name), /^rollout-.*\.jsonl$/, 3))
    .filter((path) => isWithin(recordedFolder(path), roots));
}

/** A project's folder holds its path, or is listed with it, or in older versions is named by its hash. */
function geminiSessions({ roots, home }: Whereabouts): string[] {
  const folder = join(process.env.GEMINI_CLI_HOME || home, ".gemini");
  const registry = parseJson(startOf(join(folder, "projects.json"), MAX_SETTINGS_BYTES));
  const listed = Object.entries(isFields(registry) ? fieldsAt(registry, "projects") : {});
  const names = [...roots.map(projectHash), ...listed.filter(([path]) => isWithin(path, roots)).map(([, id]) => id)];

  return namesIn(join(folder, "tmp"))
    .filter((project) => {
      const root = startOf(join(folder, "tmp", project, ".project_root"), 4096).trim();
      return root === "" ? names.includes(project) : isWithin(root, roots);
    })
    .flatMap((project) => filesIn(join(folder, "tmp", project, "chats"), /\.jsonl?$/, 1))
    .filter((path) => !isConverted(path));
}

/** Resuming a session that is one JSON document copies it into JSON Lines. */
function isConverted(path: string): boolean {
  return statOf(`${path}l`) !== undefined;
}

function piSessions({ roots, home }: Whereabouts): string[] {
  const expand = (path: string) => path.replace(/^~(?=\/|$)/, () => home);
  const sessions = join(expand(process.env.PI_CODING_AGENT_DIR || "~/.pi/agent"), "sessions");
  const names = roots.map((root) => `--${root.slice(1).replace(/[/\\:]/g, "-")}`);
  const projects = namesIn(sessions).filter((project) => names.some((name) => project.startsWith(name)));
  const chosen = process.env.PI_CODING_AGENT_SESSION_DIR;

  return [...projects.map((project) => join(sessions, project)), ...(chosen ? [expand(chosen)] : [])]
    .flatMap((folder) => filesIn(folder, JSON_LINES))
    .filter((path) => isWithin(recordedFolder(path), roots));
}
