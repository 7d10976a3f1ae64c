import { posix } from "node:path";
import { nearest } from "../../config/suggestion.ts";
import { orUndefined } from "../../text/errors.ts";
import { plain, quote } from "../../text/plain.ts";
import type { ProjectListing } from "./listing.ts";
import { anchorsIn, linksIn } from "./markdown.ts";

/** Another site, a place on one machine, or a blank in a template. */
const ELSEWHERE = /^([a-z][a-z\d+.-]*:|\/\/|~|\$)|\{\{|\$\{/i;
const ALWAYS_THERE = /^(|top|readme|l\d+(c\d+)?(-l?\d+(c\d+)?)?|:~:.*)$/;

/** The links that lead nowhere. `folders` are those that the text may be read from: a link to it has another. */
export function brokenLinks(
  files: ProjectListing,
  text: string,
  folders: readonly string[],
): { line: number; cause: string }[] {
  const known = new Map<string, string[]>();

  function faultOf(url: string, folder: string): string | undefined {
    const [, target = "", fragment = ""] = /^([^?#]*)[^#]*#?(.*)/s.exec(url) ?? [];
    const written = unescaped(target).replace(/(?<=\.\w+)(:\d+(-\d+)?)+$/, "");
    const path = posix.join(written.startsWith("/") ? "." : folder, written).replace(/\/$/, "");
    // On a forge, `../../issues` is a page of the project.
    if (ELSEWHERE.test(written) || /^\.\.(\/|$)/.test(path)) return undefined;
    if (written !== "" && (path.includes("\0") || files.isMissing(path))) return `there is no ${plain(path)}.`;

    const anchor = unescaped(fragment)
      .toLowerCase()
      .replace(/^user-content-/, "");
    const page = written === "" ? text : /\.(md|markdown)$/i.test(path) ? files.read(path) : undefined;
    if (!page || ALWAYS_THERE.test(anchor)) return undefined;

    const anchors = known.get(page) ?? anchorsIn(page);
    known.set(page, anchors);
    if (anchors.includes(anchor)) return undefined;

    const near = nearest(anchor, anchors);
    return `${written === "" ? "this file" : plain(path)} has no such heading.${near ? ` Did you mean "#${near}"?` : ""}`;
  }

  return linksIn(text).flatMap(({ url, line }) => {
    const faults = folders.map((folder) => faultOf(url, folder));
    return faults.includes(undefined) ? [] : [{ line, cause: `the link to ${quote(url)} is broken: ${faults[0]}` }];
  });
}

const unescaped = (text: string) => orUndefined(() => decodeURIComponent(text)) ?? text;
