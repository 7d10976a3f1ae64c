import { type Cut, span } from "./cuts.ts";
import { parseOptions } from "./options.ts";
import { does, filters, type ProgramInvocation, type ProgramResult, pathsOf, runsOpaquely } from "./program.ts";
import { selects } from "./readers.ts";
import { isHarmlessSed } from "./sed-script.ts";
import { isKnown } from "./words.ts";

const QUIET = ["-n", "--quiet", "--silent"];
const EXTENDED = ["-E", "-r", "--regexp-extended"];

export function sed(invocation: ProgramInvocation): ProgramResult {
  const inPlace = invocation.args.findIndex((arg) => /^(-[nErsz]*i|--in-place)/.test(arg));
  const options = parseOptions(withoutInPlace(invocation.args, inPlace), "-e --expression -f --file");
  const given = options.values("-e", "--expression");
  const scripts = given.length > 0 ? given : options.operands.slice(0, 1);
  const operands = options.operands.slice(given.length > 0 ? 0 : 1);
  if (!options.only("-e", "--expression", ...QUIET, ...EXTENDED)) return runsOpaquely;

  if (inPlace >= 0) {
    const paths = pathsOf(invocation.cwd, operands);
    if (!paths) return runsOpaquely;
    if (!scripts.every(isKnown)) return does(...paths.map((path) => ({ kind: "touch" as const, path })));

    const flags = [...(options.has(...QUIET) ? ["-n"] : []), ...(options.has(...EXTENDED) ? ["-E"] : [])];
    return does(...paths.map((path) => ({ kind: "sed" as const, path, scripts, flags })));
  }

  if (!scripts.every(isHarmlessSed)) return runsOpaquely;
  const cut = options.has(...QUIET) ? printedBy(scripts.join(";")) : quitsAt(scripts.join(";"));
  return cut ? selects(invocation, operands, { cut }) : filters(invocation, operands);
}

/** Takes out `-i` with its backup suffix, which BSD sed has as a separate argument. */
function withoutInPlace(args: readonly string[], index: number): readonly string[] {
  const arg = args[index];
  if (arg === undefined) return args;

  const clustered = /^-([nErsz]+)i/.exec(arg)?.[1];
  const separateSuffix = arg.endsWith("i") && /^(\.\w+)?$/.test(args[index + 1] ?? "-");
  return args.toSpliced(index, separateSuffix ? 2 : 1, ...(clustered ? [`-${clustered}`] : []));
}

function printedBy(script: string): Cut | undefined {
  const commands = script.replace(/\s/g, "").split(";").filter(Boolean);
  if (commands.join() === "$p") return { kind: "last", count: 1 };

  const spans: { from: number; to?: number }[] = [];
  for (const command of commands) {
    const [, first, last = first] = /^(\d+)(?:,(\d+|\$|\+\d+))?p$/.exec(command) ?? [];
    if (!first || !last) return undefined;

    const from = Number(first);
    const end = last.startsWith("+") ? from + Number(last) : Math.max(from, Number(last));
    spans.push({ from, to: last === "$" ? undefined : end });
  }
  return { kind: "spans", spans };
}

function quitsAt(script: string): Cut | undefined {
  const line = /^(\d+)q$/.exec(script)?.[1];
  return line ? span(1, Number(line)) : undefined;
}
