import type { Skip } from "./outcome.ts";
import { commitOf, MAX_PATH, pathOfUri } from "./place.ts";
import type { Remark } from "./read.ts";
import type { ArtifactLocation, SarifRun } from "./sarif-schema.ts";

const MAX_BASES = 16;
const MAX_REPOSITORIES = 100;

/** Finds the file that a location of `run` names, and the commit that the tool saw of it. */
export function fileFinder(run: SarifRun): (location: ArtifactLocation) => Pick<Remark, "path" | "commit"> | Skip {
  const repositories = (run.versionControlProvenance ?? []).slice(0, MAX_REPOSITORIES).map((repository) => {
    const root = repository.mappedTo ? pathOfUri(uriOf(repository.mappedTo, run) ?? "") : "";
    return { prefix: root === "" || root.endsWith("/") ? root : `${root}/`, commit: commitOf(repository.revisionId) };
  });
  repositories.sort((a, b) => a.prefix.length - b.prefix.length);

  return (location) => {
    const uri = uriOf(location.uri ? location : (run.artifacts?.[location.index ?? -1]?.location ?? {}), run);
    if (uri === undefined) return { reason: "its path is too long, or its uriBaseId refers to itself" };
    if (/^(?!file:)[a-z][a-z\d+.-]+:\//i.test(uri)) return { reason: "its address is not that of a file" };

    const path = pathOfUri(uri);
    if (path === "") return { reason: "it names no file" };

    // The outermost repository is the one under review. With more around a file, the commit may be a submodule's.
    const [outer, inner] = repositories.filter(({ prefix }) => path.startsWith(prefix));
    return { path: path.slice(outer?.prefix.length), commit: inner ? undefined : outer?.commit };
  };
}

/** A base that the run does not define, such as %SRCROOT%, stands for the repository's root. */
function uriOf(location: ArtifactLocation, run: SarifRun): string | undefined {
  let uri = location.uri ?? "";
  let baseId = location.uriBaseId;
  for (let step = 0; step < MAX_BASES && uri.length <= MAX_PATH; step++) {
    const base = baseId ? run.originalUriBaseIds?.[baseId] : undefined;
    if (!base || /^(?:[/\\]|[a-z][a-z\d+.-]*:[/\\])/i.test(uri)) return uri;

    if (base.uri) uri = base.uri + (base.uri.endsWith("/") ? "" : "/") + uri;
    baseId = base.uriBaseId;
  }
}
