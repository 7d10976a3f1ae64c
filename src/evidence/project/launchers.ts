import { parseOptions } from "../../shell/options.ts";
import { unwrap } from "../../shell/programs.ts";
import { leadingOptions, type ProgramCall } from "./calls.ts";
import { locate, nameOf } from "./files.ts";

const UV_VALUED = `--with --with-requirements --group --only-group --no-group --extra --python -p --package --project
  --directory --env-file --from --index --resolution`.replace(/\s+/g, " ");

/** Programs that only start the command after them, with their options that take a value. */
const LAUNCHERS: [words: RegExp, valued?: string][] = [
  [/^(npx|pnpx|bunx|bun x|(pnpm|yarn) dlx)$/, "-p --package"],
  [/^(uvx|uv run|uv tool run)$/, UV_VALUED],
  [/^((poetry|pipenv|pipx|rye) run|bundle exec|exec|corepack|xvfb-run|cross-env|env|time)$/],
  [/^(dotenv|dotenvx run|env-cmd)$/, "-e -f -v -c"],
  [/^(conda|mamba|micromamba) run$/, "-n --name -p --prefix"],
  [/^xargs$/, "-n -P -I -L"],
];

const INSTALLED = /(^|\/)(node_modules\/\.bin|\.?v?env\/bin)\/[^/]+$|^\/(usr|bin|opt)\/|^[$~].*\/bin\/[^/]+$/;
const IN_ENVIRONMENT = /\w\/bin\/(python[\d.]*|pytest|coverage)$/;
const BUILT_TOOL = /\/(golangci-lint|staticcheck|gotestsum|goimports|gofumpt)$/;
const MAX_LAUNCHERS = 16;

/** The same call without what merely starts it: `npx vitest@3 run` is `vitest run`. */
export function launched(call: ProgramCall): ProgramCall {
  let inner = call;
  for (let count = 0; count < MAX_LAUNCHERS; count++) {
    const next = peel(inner);
    if (!next || next.argv.length === 0) break;
    inner = next;
  }
  return inner;
}

function peel({ argv, cwd }: ProgramCall): ProgramCall | undefined {
  const [name = "", ...args] = argv;
  const bare = [INSTALLED, IN_ENVIRONMENT, BUILT_TOOL].some((path) => path.test(name))
    ? nameOf(name)
    : name.replace(/(?<=.)@[^/]+$/, "");
  if (bare !== name) return { argv: [bare, ...args], cwd };
  if (/^\w+=/.test(name)) return { argv: args, cwd };
  if (name === "@biomejs/biome") return { argv: ["biome", ...args], cwd };
  if (name === "cargo" && args[0]?.startsWith("+")) return { argv: [name, ...args.slice(1)], cwd };
  if (/^mise (x|exec)$/.test(`${name} ${args[0]}`) && args.includes("--"))
    return { argv: args.slice(args.indexOf("--") + 1), cwd };

  if (/^python[\d.]*$/.test(name)) {
    const { options } = leadingOptions(args, "-W -X");
    if (options.includes("-m")) return { argv: args.slice(options.indexOf("-m") + 1), cwd };
  }
  if (name === "go" && /^(run|tool)$/.test(args[0] ?? "")) {
    const tool = BUILT_TOOL.exec(`/${args[1]?.replace(/@.*/, "")}`)?.[1];
    if (tool) return { argv: [tool, ...args.slice(2)], cwd };
  }

  for (const length of [3, 2, 1]) {
    const launcher = LAUNCHERS.find(([words]) => words.test(argv.slice(0, length).join(" ")));
    if (!launcher) continue;

    const { options, rest } = leadingOptions(argv.slice(length), launcher[1]);
    const [folder = "."] = parseOptions(options, launcher[1]).values("--directory");
    return { argv: rest, cwd: locate(cwd, folder) ?? cwd };
  }

  const unwrapped = unwrap(argv.slice(0, MAX_LAUNCHERS));
  const dropped = Math.min(argv.length, MAX_LAUNCHERS) - unwrapped.length;
  return dropped > 0 ? { argv: argv.slice(dropped), cwd } : undefined;
}
