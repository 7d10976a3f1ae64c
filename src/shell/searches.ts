import { git } from "./git.ts";
import { parseOptions } from "./options.ts";
import {
  does,
  filters,
  inspects,
  type ProgramInvocation,
  type ProgramResult,
  pathsOf,
  runsOpaquely,
  searches,
} from "./program.ts";
import { isKnown } from "./words.ts";

const SHARED = "-e --regexp -f --file -m --max-count -A -B -C --after-context --before-context --context";
const GREP_VALUED = `${SHARED} -d -D --include --exclude --exclude-dir`;
const RG_VALUED = `${SHARED} -g --glob --iglob -t --type -T --type-not -r --replace -j -M -E -d --max-depth --max-columns --color --sort`;

export function grep(invocation: ProgramInvocation): ProgramResult {
  const ripgrep = invocation.name === "rg";
  const options = parseOptions(invocation.args, ripgrep ? RG_VALUED : GREP_VALUED);
  if (options.has("--pre", "--hostname-bin")) return runsOpaquely;

  const patternGiven = options.has("-e", "--regexp", "-f", "--file", "--files");
  const operands = options.operands.slice(patternGiven ? 0 : 1);
  const recursive = ripgrep ? invocation.input.kind !== "lines" : options.has("-r", "-R", "--recursive", "-d");
  const readsMore = options.has("-f", "--file", "--exclude-from", "--files") || (recursive && operands.length === 0);
  return filters(invocation, operands, !readsMore);
}

/** `ls`, `tree` and the like, whose result rests on names and not on content. */
export function listing({ name, cwd, args }: ProgramInvocation): ProgramResult {
  const acts = name === "tree" ? /^-o/ : /^(-[a-zA-Z]*[xX]$|--exec)/;
  if (name !== "ls" && args.some((arg) => acts.test(arg))) return runsOpaquely;
  return args.every(isKnown) ? searches(cwd) : inspects;
}

const READ_ONLY = /^(grep|egrep|rg|cat|head|tail|wc|ls|stat|file|echo|basename|dirname)$/;

export function find({ cwd, args }: ProgramInvocation): ProgramResult {
  const acts = args.some(
    (arg, index) =>
      /^-(delete|fprint|fls)/.test(arg) || (/^-(exec|ok)(dir)?$/.test(arg) && !READ_ONLY.test(args[index + 1] ?? "")),
  );
  return acts ? runsOpaquely : searches(cwd);
}

export function xargs(invocation: ProgramInvocation): ProgramResult {
  const { cwd, args, input } = invocation;
  const command = args[0] === "-r" ? args.slice(1) : args;
  if (input.kind === "report" && input.modified && /^git (checkout|restore)\b/.test(command.join(" ")))
    return git({ ...invocation, args: [...command.slice(1), ":/"] });

  const [program = "echo"] = parseOptions(args, "-n -I -P -d -L -s").operands;
  return READ_ONLY.test(program) ? searches(cwd) : runsOpaquely;
}

export function sort(invocation: ProgramInvocation): ProgramResult {
  const options = parseOptions(invocation.args, "-k -t -o --output -S -T");
  if (!options.has("-o", "--output")) return filters(invocation, options.operands, !options.has("-R"));

  const paths = pathsOf(invocation.cwd, options.values("-o", "--output"));
  return paths ? does(...paths.map((path) => ({ kind: "touch" as const, path }))) : runsOpaquely;
}

export function uniq(invocation: ProgramInvocation): ProgramResult {
  const { operands } = parseOptions(invocation.args, "-f -s -w");
  return operands.length > 1 ? runsOpaquely : filters(invocation, operands);
}

/** `wc`, `cut` and other programs whose operands are all files to read. */
export function fileFilter(invocation: ProgramInvocation): ProgramResult {
  return filters(invocation, parseOptions(invocation.args, invocation.name === "cut" ? "-d -f -c -b" : "").operands);
}
