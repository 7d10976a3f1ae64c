// Builds dist/: the launcher, the hook's bundles, the bundle for every other command, the library and the plugins.
import { createHash } from "node:crypto";
import { mkdirSync, readFileSync, renameSync, writeFileSync } from "node:fs";
import { dirname, join } from "node:path";
import { fileURLToPath } from "node:url";
import { build } from "esbuild";
import { ASCII_OPTIONS, asAscii } from "./compile-ascii.mjs";
import { compileLibrary } from "./compile-library.mjs";
import { licencesOf } from "./compile-licences.mjs";
import { compilePage } from "./compile-page.mjs";
import { compileParsers } from "./compile-parsers.mjs";
import { compilePlugins } from "./compile-plugins.mjs";
import { compileTemporal } from "./compile-temporal.mjs";

const root = dirname(dirname(fileURLToPath(import.meta.url)));
const packages = new Set();

async function bundle(name, options = {}) {
  const { outputFiles, metafile } = await build({
    absWorkingDir: root,
    entryPoints: [`src/cli/${name}.ts`],
    bundle: true,
    platform: "node",
    target: "node20.19",
    mainFields: ["module", "main"],
    external: ["@photostructure/sqlite", "node:sqlite"],
    // We take only what reads a byte-order mark. The rest sets up its own decoders, 2 to 4 ms in each hook.
    alias: { "@exodus/bytes/encoding-lite.js": "./node_modules/@exodus/bytes/fallback/encoding.api.js" },
    legalComments: "none",
    metafile: true,
    write: false,
    ...options,
  });
  notePackages(Object.keys(metafile.inputs));
  return outputFiles[0].text;
}

function notePackages(inputs) {
  for (const input of inputs) {
    const folder = /^.*node_modules\/(@[^/]+\/)?[^/]+/.exec(input)?.[0];
    if (folder) packages.add(folder);
  }
}

/** A hook may be starting from dist/ at this moment, so no file is ever half written. */
function write(name, text, mode = 0o644) {
  const path = join(root, "dist", name);
  writeFileSync(`${path}.${process.pid}`, text, { mode });
  renameSync(`${path}.${process.pid}`, path);
}

const bannerWith = (loaded) => ({ js: `(function(require,__dirname,load){var module={},loaded=${loaded};` });

// The launcher evaluates these itself, with V8's code cache.
const CACHED = {
  ...ASCII_OPTIONS,
  format: "cjs",
  minify: true,
  banner: bannerWith("{}"),
  footer: { js: "return module.exports})" },
};

// What only some events need is a bundle of its own, whose functions the hook loads when it first calls one.
const ON_DEMAND = {
  shell: ["src/shell/parse.ts", "src/evidence/agent-runs/recognise.ts"],
  looks: ["src/session/keeping/on-demand.ts"],
  checks: [
    "src/session/checks.ts",
    "src/session/facts.ts",
    "src/session/background-on-demand.ts",
    "src/evidence/background/wake.ts",
  ],
  view: ["src/ledger/view.ts", "src/ledger/prompt-text.ts", "src/session/forks.ts"],
  sandbox: ["src/hosts/codex/sandbox.ts"],
  gemini: ["src/hosts/gemini/payloads.ts"],
};

// The checks take these from the looks' bundle: the scan with what it remembers, and the class of the error that it throws.
const SCAN = ["src/tree/scan.ts", "src/tree/listings.ts", "src/tree/changes.ts", "src/workspace/process.ts"];

// Most commands have no use for `map`, the dashboard and the code index, so those are loaded on demand too.
const UI = ["src/web/server.ts"];
const MAP = ["src/cli/knowledge/map.ts"];
const SLICES = ["impact", "slice-text", "slice/ask", "code/outline"].map((name) => `src/knowledge/${name}.ts`);

const onDemand = (bundles) => ({
  name: "on-demand",
  setup(build) {
    for (const [name, files] of Object.entries(bundles)) {
      build.onLoad({ filter: new RegExp(`(${files.join("|")})$`) }, ({ path }) => {
        const lines = readFileSync(path, "utf8").matchAll(/^export ((?:async )?function|class|\{) (\w+(?:, \w+)*)/gm);
        const exported = [...lines].flatMap(([, kind, names]) => names.split(", ").map((each) => [kind, each]));
        const proxies = exported.map(([kind, each]) => {
          const real = `(loaded.${name} ??= load("${name}")).${each}`;
          return `export const ${each} = ${kind === "class" ? real : `(...args) => ${real}(...args)`};`;
        });
        return { contents: proxies.join("") };
      });
    }
  },
});

// A hook's bundles share those that they have loaded, so that the checks go by the scan that a look has just made.
const OF_HOOK = { ...CACHED, banner: bannerWith("globalThis.holdstrueBundles??={}") };

const cached = { hook: await bundle("hook", { ...OF_HOOK, plugins: [onDemand(ON_DEMAND)] }) };
cached.mod = await bundle("mod", { ...OF_HOOK, plugins: [onDemand(ON_DEMAND)] });
const exporting = (files) => ({
  entryPoints: [],
  stdin: { contents: files.map((file) => `export * from "./${file}";`).join(""), resolveDir: root },
});
for (const [name, files] of Object.entries(ON_DEMAND)) {
  const plugins = name === "checks" ? [onDemand({ looks: SCAN })] : [];
  const exported = name === "looks" ? [...files, ...SCAN] : files;
  cached[name] = await bundle(name, { ...OF_HOOK, ...exporting(exported), plugins });
}

// Their names are kept, for the sake of a stack trace.
const NAMED = { ...CACHED, minify: false, minifySyntax: true, minifyWhitespace: true };
cached.main = await bundle("main", { ...NAMED, plugins: [onDemand({ slices: SLICES, map: MAP, ui: UI })] });
cached.ui = await bundle("ui", { ...NAMED, ...exporting(UI), plugins: [onDemand({ slices: SLICES })] });
cached.map = await bundle("map", { ...NAMED, ...exporting(MAP), plugins: [onDemand({ slices: SLICES })] });
cached.slices = await bundle("slices", { ...NAMED, ...exporting(SLICES) });
const digest = createHash("sha256").update(Object.values(cached).join("")).digest("hex").slice(0, 16);
const launcher = await bundle("launch", {
  define: { BUILD_DIGEST: JSON.stringify(digest) },
  banner: { js: "#!/usr/bin/env node" },
});
const mcp = await bundle("mcp", { minifySyntax: true, minifyWhitespace: true });

mkdirSync(join(root, "dist"), { recursive: true });
for (const [name, text] of Object.entries(cached)) write(`${name}.cjs`, asAscii(text));
write("mcp.cjs", mcp);
write("holdstrue.cjs", launcher, 0o755);
await compileLibrary({ root, bundle, write });
notePackages(await compilePage({ root, write }));
await compilePlugins({ bundle, write });
await compileTemporal({ bundle, write });
for (const folder of compileParsers({ root, write })) packages.add(folder);
write("THIRD-PARTY-LICENSES.txt", licencesOf(root, packages));
