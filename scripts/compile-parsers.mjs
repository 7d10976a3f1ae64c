// Copies tree-sitter and the grammars that slices use to dist/tree-sitter/.
import { mkdirSync, readFileSync } from "node:fs";
import { join } from "node:path";

const GRAMMARS = ["typescript", "tsx", "javascript", "python", "go"];
const FILES = {
  "node_modules/web-tree-sitter": ["web-tree-sitter.cjs", "web-tree-sitter.wasm"],
  "node_modules/@vscode/tree-sitter-wasm": GRAMMARS.map((grammar) => `wasm/tree-sitter-${grammar}.wasm`),
};

/** Returns the folders of the packages that it took from, for their licences. */
export function compileParsers({ root, write }) {
  mkdirSync(join(root, "dist", "tree-sitter"), { recursive: true });
  for (const [folder, files] of Object.entries(FILES))
    for (const file of files) write(`tree-sitter/${file.split("/").at(-1)}`, readFileSync(join(root, folder, file)));
  return Object.keys(FILES);
}
