import type { ProjectFiles } from "../../tree/content.ts";
import { isTestData, isTestPath } from "../test-source/paths.ts";
import { type Command, nameOf } from "./files.ts";
import { trace } from "./trace.ts";

const MARKUP = /\.(md|markdown|rst|adoc)$/i;
const NOTICE = /^(README|LICEN[CS]E|COPYING|NOTICE|AUTHORS|CONTRIBUTORS|CHANGELOG|CHANGES|HISTORY)(\.txt)?$/;

/** Programs that pick their files by ending, and do not run the code in them. */
const READS_CODE_ONLY = /^(tsc|tsgo|ruff check|mypy|(based)?pyright)( |$)/;

/** Whether a file is written for people, as far as its path tells. A check may still read it. */
export function isProse(path: string): boolean {
  return (MARKUP.test(path) || NOTICE.test(nameOf(path))) && !isTestPath(path) && !isTestData(path);
}

/**
 * The `inputs` that leave prose out, if a command surely reads none. Nothing shows which files a test reads, and a
 * script can come to start another program while the check stays as it is, so neither gets them.
 */
export function inputsWithoutProse(command: Command, files: ProjectFiles): string[] | undefined {
  const readsCodeOnly = trace(command, files).steps.every(
    ({ argv, next, task }) => task === undefined && (next.length > 0 || READS_CODE_ONLY.test(argv.join(" "))),
  );
  return readsCodeOnly ? ["!*.md", "!*.rst"] : undefined;
}
