// Builds the dashboard's page into dist/page/.
import { mkdirSync } from "node:fs";
import { join, relative } from "node:path";
import { build } from "vite";

const NOTICE = "/*! This file has code of other packages. Their notices are in ../THIRD-PARTY-LICENSES.txt. */\n";

/** Returns the files that went into it, for their packages' licences. */
export async function compilePage({ root, write }) {
  const { output } = await build({
    configFile: false,
    root: join(root, "src/web/page"),
    logLevel: "error",
    mode: "production",
    // Tests run with another NODE_ENV, which would bring in React's build for development.
    define: { "process.env.NODE_ENV": '"production"' },
    oxc: { jsx: { runtime: "automatic", development: false } },
    build: {
      write: false,
      modulePreload: false,
      // The content security policy admits no data: URL.
      assetsInlineLimit: 0,
      rolldownOptions: { output: { entryFileNames: "page.js", assetFileNames: "page[extname]" } },
    },
  });

  mkdirSync(join(root, "dist/page"), { recursive: true });
  for (const { fileName, code, source } of output) write(`page/${fileName}`, code ? NOTICE + code : source);
  return output.flatMap(({ moduleIds = [] }) => moduleIds.map((id) => relative(root, id)));
}
