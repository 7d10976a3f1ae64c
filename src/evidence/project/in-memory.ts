import type { ProjectFiles } from "../../tree/content.ts";
import { unique } from "./files.ts";

/** A project that has just these files, by path. One that is not a text is written as JSON. */
export function inMemory(contents: Readonly<Record<string, unknown>>): ProjectFiles {
  const present = Object.entries(contents).filter(([, content]) => content !== undefined);
  const texts = new Map(present.map(([path, each]) => [path, typeof each === "string" ? each : JSON.stringify(each)]));
  return {
    read: (path) => texts.get(path),
    list(folder) {
      const prefix = folder === "" ? "" : `${folder}/`;
      const inside = [...texts.keys()].filter((path) => path.startsWith(prefix));
      return unique(inside.map((path) => path.slice(prefix.length).replace(/\/.*/, "")));
    },
  };
}
