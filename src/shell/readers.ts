import { type Cut, span } from "./cuts.ts";
import type { Read } from "./effects.ts";
import { parseOptions } from "./options.ts";
import {
  does,
  filters,
  inspects,
  type ProgramInvocation,
  type ProgramResult,
  pathsOf,
  runsOpaquely,
} from "./program.ts";
import { isKnown } from "./words.ts";

interface Selection {
  readonly cut?: Cut;
  readonly separator?: string;
}

/** Passes on some lines of one file, or of a read that is piped in, with or without their numbers. */
export function selects(
  invocation: ProgramInvocation,
  operands: readonly string[],
  { cut, separator }: Selection,
): ProgramResult {
  const [read, ...others] = readsOf(invocation, operands) ?? [];
  // Numbers added after a cut are not the file's own.
  const renumbered = separator !== undefined && read && (read.cuts.length > 0 || read.separator !== undefined);
  if (!read || others.length > 0 || renumbered) return filters(invocation, operands);

  const cuts = cut ? [...read.cuts, cut] : read.cuts;
  return { effects: [], output: { kind: "lines", reads: [{ ...read, cuts, separator: separator ?? read.separator }] } };
}

function readsOf({ cwd, input }: ProgramInvocation, operands: readonly string[]): readonly Read[] | undefined {
  if (operands.length === 0) return input.kind === "lines" ? input.reads : undefined;
  return pathsOf(cwd, operands)?.map((path) => ({ kind: "read", path, cuts: [] }));
}

export function cat(invocation: ProgramInvocation): ProgramResult {
  const options = parseOptions(invocation.args);
  if (!options.only("-n", "--number")) return filters(invocation, options.operands);
  if (options.given.length > 0) return selects(invocation, options.operands, { separator: "\t" });
  if (options.operands.length === 0) return { effects: [], output: invocation.input };

  const reads = readsOf(invocation, options.operands);
  return reads ? { effects: [], output: { kind: "lines", reads } } : inspects;
}

export function nl(invocation: ProgramInvocation): ProgramResult {
  const options = parseOptions(invocation.args, "-b -w -s -n -v -i -d -f -h -l");
  const numbersAll = options.values("-b").at(-1) === "a" && options.only("-b", "-w", "-s");
  if (!numbersAll || !invocation.args.every(isKnown)) return filters(invocation, options.operands);
  return selects(invocation, options.operands, { separator: options.values("-s").at(-1) ?? "\t" });
}

export function headOrTail(invocation: ProgramInvocation): ProgramResult {
  const options = parseOptions(invocation.args, "-n --lines -c --bytes -s");
  if (options.has("-f", "-F", "--follow")) return does({ kind: "wait" });

  const [, sign, digits] = /^([+-]?)(\d+)$/.exec(options.values("-n", "--lines", "-#").at(-1) ?? "10") ?? [];
  if (!digits || !options.only("-n", "--lines", "-#", "-q")) return filters(invocation, options.operands);

  const count = Number(digits);
  const headCut: Cut = sign === "-" ? { kind: "allButLast", count } : span(1, count);
  const tailCut: Cut = sign === "+" ? span(count) : { kind: "last", count };
  const cut = invocation.name === "head" ? headCut : tailCut;

  const reads = options.operands.length > 1 ? readsOf(invocation, options.operands) : undefined;
  if (!reads) return selects(invocation, options.operands, { cut });
  return { effects: [], output: { kind: "lines", reads: reads.map((read) => ({ ...read, cuts: [cut] })) } };
}

export function awk(invocation: ProgramInvocation): ProgramResult {
  const options = parseOptions(invocation.args, "-F -v -f -i");
  const [program = "", ...operands] = options.operands;
  const mayWrite = /system|getline|print[^;}]*[>|]/.test(program.replace(/"(?:\\.|[^"\\])*"/g, '""'));
  if (mayWrite || !isKnown(program) || !options.only("-F", "-v")) return runsOpaquely;

  const [, pattern = "", action = ""] = /^([^{]*)(?:\{(.*)\})?\s*$/s.exec(program) ?? ["", "?"];
  const cut = awkCut(pattern.replace(/\s/g, "").replaceAll("FNR", "NR"));
  const format = awkFormat(action.trim().replace(/;$/, ""));
  const understood = cut && format && program.trim() !== "" && !options.has("-v");
  const closed = !/rand|time|ENVIRON|PROCINFO/.test(program);
  return understood ? selects(invocation, operands, { cut, ...format }) : filters(invocation, operands, closed);
}

function awkCut(pattern: string): Cut | undefined {
  if (pattern === "" || pattern === "1") return span(1);

  const [, first, last] = /^NR==(\d+),NR==(\d+)$/.exec(pattern) ?? [];
  if (first && last) return Number(first) <= Number(last) ? span(Number(first), Number(last)) : undefined;

  const spans: { from: number; to?: number }[] = [];
  for (const alternative of pattern.split("||")) {
    let from = 1;
    let to = Infinity;
    for (const condition of alternative.replace(/^\((.*)\)$/, "$1").split("&&")) {
      const [, operator, digits] = /^NR(>=|<=|==|>|<)(\d+)$/.exec(condition) ?? [];
      if (!operator) return undefined;

      const strict = operator.length === 1 ? 1 : 0;
      if (!operator.startsWith("<")) from = Math.max(from, Number(digits) + strict);
      if (!operator.startsWith(">")) to = Math.min(to, Number(digits) - strict);
    }
    spans.push({ from, to: to === Infinity ? undefined : to });
  }
  return { kind: "spans", spans };
}

function awkFormat(action: string): Selection | undefined {
  if (/^(print(\s*\$0)?)?$/.test(action)) return {};
  if (/^print\s+F?NR\s*,\s*\$0$/.test(action)) return { separator: " " };

  const printed = /^print\s+F?NR\s*"([^"]+)"\s*\$0$/.exec(action);
  const formatted = /^printf\s*\(?\s*"%\d*d([^"%]+)%s\\n"\s*,\s*F?NR\s*,\s*\$0\s*\)?$/.exec(action);
  const separator = (printed ?? formatted)?.[1]?.replaceAll("\\t", "\t");
  return separator === undefined ? undefined : { separator };
}
