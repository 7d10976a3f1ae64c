// Builds the library's entries in dist/. Each is one CommonJS file, which `import` can load too, and its declarations.
import { execFileSync } from "node:child_process";
import { mkdtempSync, readFileSync, rmSync } from "node:fs";
import { createRequire } from "node:module";
import { tmpdir } from "node:os";
import { basename, dirname, join } from "node:path";

const ENTRIES = ["index", "ai-sdk"];
/** All the files that the public types name. */
const DECLARED = [...ENTRIES, "library/api"];

export async function compileLibrary({ root, bundle, write }) {
  for (const name of ENTRIES) {
    const options = { entryPoints: [`src/${name}.ts`], minifySyntax: true, minifyWhitespace: true };
    write(`${name}.cjs`, await bundle(name, options));
  }

  for (const [file, text] of declarations(root)) {
    const importing = (extension) => text.replaceAll("./library/api.ts", `./api.${extension}`);
    write(`${basename(file)}.d.ts`, importing("js"));
    write(`${basename(file)}.d.cts`, importing("cjs"));
  }
}

/** Made file by file with no check of types, which takes a fraction of the time. */
function declarations(root) {
  const tsc = join(dirname(createRequire(import.meta.url).resolve("typescript/package.json")), "bin", "tsc");
  const folder = mkdtempSync(join(tmpdir(), "holdstrue-types-"));
  const flags = "--ignoreConfig --noCheck --noResolve --declaration --emitDeclarationOnly --rootDir src".split(" ");
  try {
    const files = DECLARED.map((file) => `src/${file}.ts`);
    execFileSync(process.execPath, [tsc, ...flags, "--outDir", folder, ...files], {
      cwd: root,
      stdio: ["ignore", 2, 2],
    });
    return DECLARED.map((file) => [file, readFileSync(join(folder, `${file}.d.ts`), "utf8")]);
  } finally {
    rmSync(folder, { recursive: true, force: true });
  }
}
