// The text of dist/THIRD-PARTY-LICENSES.txt.
import { readdirSync, readFileSync } from "node:fs";
import { join } from "node:path";

/** Packages that others carry inside their own files, where no bundler sees them. Each is installed for its licence. */
const CARRIED = {
  "node_modules/react-diff-view": [
    "classnames",
    "diff-match-patch",
    "gitdiff-parser",
    "lodash",
    "shallow-equal",
    "warning",
  ],
  "node_modules/@dagrejs/dagre": ["@dagrejs/graphlib"],
  "node_modules/@modelcontextprotocol/server": ["ajv-formats", "content-type"],
};

/** The grammars come compiled in a package that has only its own licence. By name, the year of each one's notice. */
const GRAMMAR_YEARS = { go: 2014, javascript: 2014, python: 2016, typescript: 2017 };

/** `folders` are those of the packages that went into dist/, from `root`. */
export function licencesOf(root, folders) {
  const carried = [...folders].flatMap((folder) => CARRIED[folder] ?? []).map((name) => `node_modules/${name}`);
  const all = [...new Set([...folders, ...carried])].sort();
  return [...all.map((folder) => entryOf(join(root, folder))), ...grammarEntries(root)].join("\n---\n\n");
}

function entryOf(folder) {
  const { name, version, license, author } = JSON.parse(readFileSync(join(folder, "package.json"), "utf8"));
  const text =
    licenceIn(folder) ??
    `By ${author?.name ?? author}. The package has no licence file. The terms: https://spdx.org/licenses/${license}.html`;
  return `${name} ${version} (${license})\n\n${text}\n`;
}

function licenceIn(folder) {
  const file = readdirSync(folder).find((name) => /^licen[cs]e/i.test(name));
  return file && readFileSync(join(folder, file), "utf8").trim();
}

/** The grammars have the same terms as tree-sitter itself, under notices of their own. */
function grammarEntries(root) {
  const licence = licenceIn(join(root, "node_modules/web-tree-sitter"));
  const terms = licence.slice(licence.indexOf("Permission is hereby granted"));
  return Object.entries(GRAMMAR_YEARS).map(
    ([name, year]) => `tree-sitter-${name} (MIT)\n\nCopyright (c) ${year} Max Brunsfeld\n\n${terms}\n`,
  );
}
