import { isTestData, isTestPath } from "../test-source/paths.ts";
import { nameOf } from "./files.ts";

const MARKUP = /\.(md|markdown|rst|adoc)$/i;
const NOTICE = /^(README|LICEN[CS]E|COPYING|NOTICE|AUTHORS|CONTRIBUTORS|CHANGELOG|CHANGES|HISTORY)(\.txt)?$/;

/** Whether a file is written for people, as far as its path tells. A check may still read it. */
export function isProse(path: string): boolean {
  return (MARKUP.test(path) || NOTICE.test(nameOf(path))) && !isTestPath(path) && !isTestData(path);
}
