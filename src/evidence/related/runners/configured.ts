import { hasTestName, isTestData } from "../../test-source/paths.ts";
import { fileNamed, isBelow, pathFrom, type RunnerModel } from "./runner.ts";

/** A check's `related` command with `"$@"` for `{files}`, whether that stands alone, in quotes or inside a quoted text. */
export function scriptFor(related: string): string {
  const quoted = /\\.|'[^']*'|"(?:\\.|[^"\\])*"|\{files\}/gs;
  return related.replace(quoted, (text) => {
    if (/^(["']?)\{files\}\1$/.test(text)) return '"$@"';
    return text.replaceAll("{files}", () => (text.startsWith("'") ? `'"$@"'` : "$@"));
  });
}

/** A runner that we know only by the check's `related` command. */
export function configured(cwd: string): RunnerModel {
  return {
    runner: "configured",
    picksTests: false,
    settings: [],
    has: (path) => isBelow(path, cwd) && hasTestName(path) && !isTestData(path),
    command: (picks) => ({ argv: picks.map(({ file }) => pathFrom(cwd, file).replace(/^\.\/(?=\w)/, "")) }),
    picksNamed(name, paths) {
      const file = fileNamed(name.split(/ > |::/).slice(0, 3), cwd, paths);
      return file === undefined ? [] : [{ file }];
    },
  };
}
