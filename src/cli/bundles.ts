/** Loads the bundles that scripts/compile.mjs builds. V8's code cache spares each run the time to compile them. */

import { accessSync, constants, mkdirSync, readdirSync, readFileSync, rmSync, statSync } from "node:fs";
import { dirname } from "node:path";
import { Script } from "node:vm";
import { orUndefined } from "../text/errors.ts";
import { writeAtomically } from "../workspace/files.ts";

/** A digest of the cached bundles, which the build fills in. V8 checks a cache only against the source's length. */
declare const BUILD_DIGEST: string;

/**
 * Gives the exports of dist/NAME.cjs. A hook's cache has every function, so that it serves all kinds of event. Any other
 * command has a cache of its own with just the functions that its first run used, since V8 takes 40 ms to read them all.
 */
export function loadCached<Exports>(name: string, command: string): Exports {
  const filename = `${__dirname}/${name}.cjs`;
  // The build leaves only ASCII in these, which needs no decoding.
  const source = readFileSync(filename, "latin1");
  const isWhole = command === "hook" && name !== "main";
  const cache = cachePath(name, isWhole ? "all" : command);

  const cachedData = cache ? orUndefined(() => readFileSync(cache)) : undefined;
  const script = new Script(source, { filename, cachedData });
  if (cache && (!cachedData || script.cachedDataRejected)) {
    if (isWhole) orUndefined(() => writeCache(cache, () => compileWhole(source, name)));
    else process.once("exit", () => orUndefined(() => writeCache(cache, () => script)));
  }

  // A bundle is a function, whose last argument lets it load another when it first needs that.
  return script.runInThisContext()(require, __dirname, (other: string) => loadCached(other, command));
}

function cachePath(bundle: string, command: string): string | undefined {
  const { XDG_CACHE_HOME, HOME } = process.env;
  const cacheHome = XDG_CACHE_HOME || (HOME && `${HOME}/.cache`);
  if (!cacheHome) return undefined;

  const user = /^[a-z]{2,12}$/.test(command) ? command : "other";
  return `${cacheHome}/holdstrue/${bundle}-${user}-${BUILD_DIGEST}-${process.version}-${process.arch}.bin`;
}

/** V8 compiles a function only at its first call, unless it is told otherwise. */
function compileWhole(source: string, filename: string): Script {
  const v8: { setFlagsFromString(flags: string): void } = require("node:v8");
  v8.setFlagsFromString("--no-lazy");
  const script = new Script(source, { filename });
  v8.setFlagsFromString("--lazy");
  return script;
}

/** `compile` is not called if the folder cannot be written. Caches from a month ago go, as most are of other builds. */
function writeCache(cache: string, compile: () => Script): void {
  const folder = dirname(cache);
  mkdirSync(folder, { recursive: true, mode: 0o700 });
  accessSync(folder, constants.W_OK);
  writeAtomically(cache, compile().createCachedData(), { flush: true });

  const isOld = (path: string) => Date.now() - statSync(path).mtimeMs > 30 * 24 * 60 * 60 * 1000;
  for (const name of readdirSync(folder).filter((each) => each.includes(".bin")))
    if (isOld(`${folder}/${name}`)) rmSync(`${folder}/${name}`);
}
