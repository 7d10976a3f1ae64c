/** A runner's options. Each pattern is tried on an option's name, without its dashes and its value, and with `fooBar` as `foo-bar`. */
export interface OptionTable {
  /** Those that take the next word. */
  readonly valued: RegExp;
  /** Those that take every word up to the next option. */
  readonly listed?: RegExp;
  /** Those that take none. If this is given, an option of no known kind must not be followed by a plain word. */
  readonly plain?: RegExp;
  /** Those that a part goes without. */
  readonly dropped: RegExp;
  /** Those with which the call passes or fails by other rules than a part could. */
  readonly refused: RegExp;
}

export interface RunnerArguments {
  /** The options that a part keeps, as they were written. */
  readonly kept: readonly string[];
  readonly operands: readonly string[];
  /** The values of the options whose whole name matches, with "" for one that has none. */
  values(names: string): string[];
}

/** A pattern for any of these names, which are themselves patterns. */
export function named(names: string): RegExp {
  return new RegExp(`^(${names.trim().split(/\s+/).join("|")})$`);
}

/** Undefined if an option is refused, or if it is not clear which words are operands. */
export function readArguments(args: readonly string[], table: OptionTable): RunnerArguments | undefined {
  const kept: string[] = [];
  const operands: string[] = [];
  const given: [name: string, value: string][] = [];
  const rest = args.filter((arg) => arg !== "--");
  const isWordNext = () => rest[0] !== undefined && !rest[0].startsWith("-");

  for (let arg = rest.shift(); arg !== undefined; arg = rest.shift()) {
    const [, written, attached] = /^--?([^=]+)(?:=(.*))?$/s.exec(arg) ?? [];
    if (written === undefined) {
      operands.push(arg);
      continue;
    }

    const name = arg.startsWith("--") ? written.replace(/[A-Z]/g, (letter) => `-${letter.toLowerCase()}`) : written;
    const isList = table.listed?.test(name);
    const isBare = attached === undefined && !isList;
    const takesOne = isBare && (table.valued.test(name) || /^(true|false)$/.test(rest[0] ?? ""));
    if (table.refused.test(name)) return undefined;
    if (isBare && !takesOne && isWordNext() && table.plain?.test(name) === false) return undefined;

    const words = takesOne ? rest.splice(0, 1) : [];
    while (isList && isWordNext()) words.push(...rest.splice(0, 1));
    if (!table.dropped.test(name)) kept.push(arg, ...words);

    const values = attached === undefined ? words : [attached, ...words];
    for (const value of values.length > 0 ? values : [""]) given.push([name, value]);
  }

  const values = (names: string) => given.filter(([name]) => named(names).test(name)).map(([, value]) => value);
  return { kept, operands, values };
}
