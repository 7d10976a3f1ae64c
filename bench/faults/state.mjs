// Puts a copy of a project back as it was: its files, its home, and with them every cache and all that holdstrue keeps.
import { execFileSync } from "node:child_process";
import { lstatSync, mkdirSync, readdirSync, rmSync } from "node:fs";
import { join } from "node:path";

/** Installed packages are too many to go through each time. Tools keep their caches beside them, under names with a dot. */
const INSTALLED = /(^|\/)(node_modules\/([^./]|\.pnpm$)|\.?venv$)/;
const FOLDER = "folder";

function* stampsIn(base, folder) {
  for (const entry of readdirSync(join(base, folder), { withFileTypes: true })) {
    const path = join(folder, entry.name);
    if (INSTALLED.test(path)) continue;

    if (entry.isDirectory()) {
      yield [path, FOLDER];
      yield* stampsIn(base, path);
    } else if (entry.isFile() || entry.isSymbolicLink()) {
      const { mtimeNs, size } = lstatSync(join(base, path), { bigint: true });
      yield [path, `${mtimeNs} ${size}`];
    }
  }
}

/** Times are kept to the nanosecond, since Python, Go and cargo judge their caches by them. */
function copy(stamps, from, to) {
  for (const [path, stamp] of stamps) if (stamp === FOLDER) mkdirSync(join(to, path), { recursive: true });

  const files = stamps.filter(([, stamp]) => stamp !== FOLDER).map(([path]) => path);
  if (files.length > 0)
    execFileSync("xargs", ["-0", "cp", "-a", "--parents", "-t", to], { cwd: from, input: files.join("\0") });
}

/** Notes the state as it is now, and returns the function that brings it back. No process may be at work in it. */
export function keepState({ base }) {
  const look = () => new Map(["repo", "home", "tmp"].flatMap((folder) => [...stampsIn(base, folder)]));
  const differing = (stamps, others) => [...stamps].filter(([path, stamp]) => others.get(path) !== stamp);
  const [kept, backup] = [look(), join(base, "kept")];
  mkdirSync(backup);
  copy([...kept], base, backup);

  return () => {
    const present = look();
    for (const [path] of differing(present, kept)) rmSync(join(base, path), { recursive: true, force: true });
    copy(differing(kept, present), backup, base);
  };
}
