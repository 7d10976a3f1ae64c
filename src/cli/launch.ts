/** The program's entry. A hook runs at every tool call, so it loads one small bundle. Bundles come from V8's code cache. */
import { accessSync, constants, mkdirSync, readdirSync, readFileSync, rmSync, statSync } from "node:fs";
import { dirname } from "node:path";
import { Script } from "node:vm";
import { messageOf, orUndefined } from "../text/errors.ts";
import { writeAtomically } from "../workspace/files.ts";
import type * as Hook from "./hook.ts";
import type * as Main from "./main.ts";
import type * as Mcp from "./mcp.ts";

/** A digest of the cached bundles, which the build fills in. V8 checks a cache only against the source's length. */
declare const BUILD_DIGEST: string;

const [command, host, ...rest] = process.argv.slice(2);
const main = () => load<typeof Main>("main");

if (command === "hook" && host !== undefined && !host.startsWith("-") && rest.length === 0) {
  const complain = (error: unknown) => console.error(`holdstrue: ${messageOf(error)}`);
  let checking: Promise<void> | undefined;
  try {
    checking = load<typeof Hook>("hook").runHook(host, (sources) => main().validateConfig(sources));
  } catch (error) {
    complain(error);
  }
  if (checking) checking.catch(complain).finally(() => process.exit(0));
  else process.exit(0);
} else if (command === "mcp" && host === undefined) {
  const mcp: typeof Mcp = require(`${__dirname}/mcp.cjs`);
  mcp.runMcp();
} else {
  main().runMain();
}

/**
 * A hook's cache has every function, so that it serves all kinds of event. Each other command has a cache of its own with
 * just the functions that its first run used, since V8 takes 40 ms to read them all.
 */
function load<Exports>(name: string): Exports {
  const filename = `${__dirname}/${name}.cjs`;
  // The build leaves only ASCII in these, which needs no decoding.
  const source = readFileSync(filename, "latin1");
  const isWhole = command === "hook" && name !== "main";
  const user = isWhole ? "all" : (/^[a-z]{2,12}$/.exec(command ?? "")?.[0] ?? "other");
  const cacheHome = process.env.XDG_CACHE_HOME || (process.env.HOME && `${process.env.HOME}/.cache`);
  const cache =
    cacheHome && `${cacheHome}/holdstrue/${name}-${user}-${BUILD_DIGEST}-${process.version}-${process.arch}.bin`;

  const cachedData = cache ? orUndefined(() => readFileSync(cache)) : undefined;
  const script = new Script(source, { filename, cachedData });
  if (cache && (!cachedData || script.cachedDataRejected)) {
    if (isWhole) orUndefined(() => writeCache(cache, () => compileWhole(source, name)));
    else process.once("exit", () => orUndefined(() => writeCache(cache, () => script)));
  }
  return script.runInThisContext()(require, __dirname, load);
}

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
