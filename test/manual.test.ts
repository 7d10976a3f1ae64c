import { existsSync } from "node:fs";
import { dirname, join } from "node:path";
import GithubSlugger from "github-slugger";
import { expect, test } from "vitest";
import { program } from "../src/cli/main.ts";
import { DOCS, ROOT, readPage } from "./kit/manual.ts";

const PAGES = ["README.md", "CONTRIBUTING.md", ...DOCS];
const manual = PAGES.map(readPage).join("\n");

const below = (command) => command.commands.flatMap((each) => [each, ...below(each)]);
const nameOf = (command) => (command.parent.parent ? `${command.parent.name()} ${command.name()}` : command.name());
const COMMANDS = new Map(below(program()).map((command) => [nameOf(command), command]));

test("every command and flag that the manual names is there", () => {
  const blocks = [...manual.matchAll(/^```(?:sh|text)\n([\s\S]*?)^```/gm)].map(([, block]) =>
    block.replace(/\n {4,}/g, " "),
  );
  const written = [...blocks, ...(manual.replace(/```[\s\S]*?```/g, "").match(/`holdstrue [^`]*/g) ?? [])].flatMap(
    (text) => [...text.matchAll(/(?:^|[`|&] ?)holdstrue ([a-z]+)( [a-z]+)?((?:(?! [|&#]| -- ).)*)/gm)],
  );
  const unknown = written.flatMap(([whole, first, second = "", rest]) => {
    const command = COMMANDS.get(first + second) ?? COMMANDS.get(first);
    const flags = (rest.match(/--[a-z][a-z-]*/g) ?? []).filter(
      (flag) => !command?.options.some(({ long }) => long === flag),
    );
    return !command || (second && command.commands.length > 0) || flags.length > 0 ? whole : [];
  });

  expect(written.length).toBeGreaterThan(100);
  expect(unknown).toEqual([]);
});

test("the manual names every command and flag, and the help gives each command a job", () => {
  const missing = [...COMMANDS].flatMap(([name, { options }]) =>
    [
      name,
      ...options.flatMap(({ long, short, hidden }) => (hidden || manual.includes(` [${short} `) ? [] : long)),
    ].filter((word) => !new RegExp(`(\`|holdstrue |\\[| )${word}(?![\\w-])`).test(manual)),
  );

  expect(missing).toEqual([]);
  expect(
    program()
      .commands.filter((command) => !command.helpGroup())
      .map(nameOf),
  ).toEqual([]);
});

test("every link leads to a page and a heading that are there, and the README leads to every page", () => {
  function anchorsOf(page) {
    const slugger = new GithubSlugger();
    return [
      ...readPage(page)
        .replace(/```[\s\S]*?```/g, "")
        .matchAll(/^#+ (.*)/gm),
    ].map(([, heading]) => slugger.slug(heading));
  }
  const links = PAGES.flatMap((page) =>
    [
      ...readPage(page)
        .replace(/```[\s\S]*?```|`[^`\n]*`/g, "")
        .matchAll(/\]\((?!https?:)([^)#]*)#?([^)]*)\)/g),
    ].map(([, path, anchor]) => ({
      page,
      to: path ? join(dirname(page), path) : page,
      anchor,
    })),
  );

  expect(
    links.filter(({ to, anchor }) => !existsSync(join(ROOT, to)) || (anchor && !anchorsOf(to).includes(anchor))),
  ).toEqual([]);
  expect(PAGES.slice(1).filter((page) => !links.some((link) => link.page === "README.md" && link.to === page))).toEqual(
    [],
  );
});

test("the guide has at most 6,000 words", () => {
  const guide = DOCS.filter((page) => page.startsWith("docs/guide/"));
  const words = guide.flatMap((page) => readPage(page).match(/\S+/g));

  expect(guide).not.toEqual([]);
  expect(words.length).toBeLessThanOrEqual(6000);
});

test("every path of this repository that the manual names is there", () => {
  // The guide and the reference also have examples from a user's project, whose paths begin in the same way.
  const named = PAGES.flatMap((page) => {
    const isForUsers = /^(README|docs\/(guide|reference)\/)/.test(page);
    const folders = isForUsers ? "bench|builtin|examples" : "bench|builtin|examples|scripts|src|test|\\.ci";
    const paths = readPage(page).matchAll(new RegExp(`[\` ]((?:${folders})/[\\w./-]*)[\` ]`, "g"));
    return [...paths].map(([, path]) => ({ page, path }));
  });
  // NAME stands for a folder that the reader is to make.
  const missing = named.filter(({ path }) => !existsSync(join(ROOT, path.replace(/NAME\/$/, ""))));

  expect(named.length).toBeGreaterThan(20);
  expect(missing).toEqual([]);
});
