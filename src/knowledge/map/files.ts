import { accessSync, constants } from "node:fs";
import { dirname, join, relative } from "node:path";
import { MAX_YAML_BYTES } from "../../config/yaml.ts";
import { realPath, statOf } from "../../workspace/files.ts";
import { describeSize, readFileUpTo } from "../../workspace/read.ts";
import { checkPlace, isOutside, shown, writeWhole } from "../../workspace/user-files.ts";
import { KNOWLEDGE_FILE } from "../root.ts";
import { AGENTS_FILE } from "./block.ts";
import type { MapFiles } from "./check.ts";

export function readMapFiles(root: string): MapFiles {
  const read = (file: string) => {
    checkPlace(join(root, file));
    const bytes = statOf(join(root, file)) && readFileUpTo(join(root, file), file, MAX_YAML_BYTES);
    if (bytes && bytes.length > MAX_YAML_BYTES)
      throw new Error(`${file}:1: the file is over ${describeSize(MAX_YAML_BYTES)}. Shorten it.`);
    return bytes;
  };
  const agentsFolder = relative(root, dirname(realPath(join(root, AGENTS_FILE))));
  return { knowledge: read(KNOWLEDGE_FILE), agents: read(AGENTS_FILE), agentsFolder };
}

/** Writes none if one may not be written. Each is written whole, through its link if it is one, and keeps its mode. */
export function writeMapFiles(root: string, files: readonly { file: string; bytes: Buffer }[]): void {
  for (const { file } of files) {
    const path = join(root, file);
    if (isOutside({ root, path }))
      throw new Error(`${shown(path)} leads out of the repository, to ${realPath(path)}. Put a file in its place.`);
    if (statOf(path)) accessSync(path, constants.W_OK);
  }

  for (const { file, bytes } of files) writeWhole(join(root, file), bytes);
}
