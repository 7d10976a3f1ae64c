import { validateConfig } from "../../src/config/validate.ts";
import { ask } from "../../src/knowledge/slice/ask.ts";
import { openRepo } from "../../src/session/live.ts";
import { findWorktree } from "../../src/workspace/repository.ts";
import { repository } from "./repository.ts";

/** A repository whose slices are made in this process. */
export function sliceable(files, options) {
  const repo = repository(files, options);
  const repoAt = (root = repo.root) =>
    openRepo(findWorktree(root), { home: repo.home, validateConfig }, Date.now() + 60_000);
  const answer = (about, limits, onProgress) => ask(repoAt(), { about, ...limits }, onProgress);
  const slice = async (written, limits) => (await answer({ written, cwd: repo.root }, limits)).slice;

  return {
    ...repo,
    repoAt,
    answer,
    slice,
    text: async (written, limits) => (await answer({ written, cwd: repo.root }, limits)).lines.join("\n"),
    diff: async (limits) => (await answer({ diffFrom: repo.sh("git rev-parse HEAD").trim() }, limits)).slice,
    /** The lines that refer to a symbol, without its own definition. */
    async referencesTo(written) {
      const { forward } = await slice(written, { depth: 1 });
      return forward.map(placeOf).sort();
    },
    /** The lines that end in `<tag` or `<tag?`, in the same form. The second is for a match by name alone. */
    marked: (tag) =>
      Object.entries(files)
        .flatMap(([path, text]) =>
          text.split("\n").flatMap((line, index) => {
            const mark = new RegExp(`<${tag}(\\?)?( |$)`).exec(line);
            return mark ? placeOf({ path, line: index + 1, match: mark[1] ? "name" : "binding" }) : [];
          }),
        )
        .sort(),
  };
}

export function placeOf({ path, line, match }) {
  return `${path}:${line}${match === "binding" ? "" : ` ${match}`}`;
}
