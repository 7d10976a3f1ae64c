export interface MakeRule {
  readonly targets: readonly string[];
  readonly prerequisites: string;
  /** The conditional lines that it stands under. */
  readonly conditions: readonly string[];
  /** Commands begin with a tab; the other lines are conditionals between them. */
  readonly recipe: string[];
}

export interface MakeAssignment {
  readonly name: string;
  readonly operator: string;
  readonly value: string;
  readonly exported: boolean;
  readonly conditions: readonly string[];
  /** The targets that it is limited to. */
  readonly targets?: readonly string[];
}

export type MakeLine =
  | ({ readonly kind: "rule" } & MakeRule)
  | ({ readonly kind: "assignment" } & MakeAssignment)
  /** With no names, it exports all variables. */
  | { readonly kind: "export" | "unexport"; readonly names: readonly string[]; readonly conditions: readonly string[] }
  | { readonly kind: "include"; readonly paths: string; readonly conditions: readonly string[] };

const ASSIGNMENT = /^((?:(?:export|override|private) )*)([^\s:=?+!#]+) ?(:{0,3}=|[?+!]=) ?(.*)$/;
const DEFINE = /^((?:(?:export|override) )*)define ([^\s=:+?]+)/;
const CONDITIONAL = /^(ifn?eq|ifn?def|else|endif)\b/;

export function parseMakefile(text: string): MakeLine[] {
  const found: MakeLine[] = [];
  const lines = text
    .replace(/[ \t]?\\\n[ \t]*/g, " ")
    .split("\n")
    .values();
  let conditions: string[] = [];
  let rule: MakeRule | undefined;
  let between: string[] = [];

  for (const raw of lines) {
    if (rule && raw.startsWith("\t")) {
      if (!/^[\s@]*(#|$)/.test(raw)) rule.recipe.push(...between.splice(0), `\t${raw.trim()}`);
      continue;
    }

    const line = raw
      .replace(/(?<!\\)#.*/, "")
      .replace(/\s+/g, " ")
      .trim();
    if (CONDITIONAL.test(line)) {
      conditions = nest(conditions, line);
      between.push(line);
    } else if (line !== "") {
      const statement = DEFINE.test(line) ? readDefine(line, lines, conditions) : readStatement(line, conditions);
      if (statement) found.push(statement);
      rule = statement?.kind === "rule" ? statement : undefined;
      between = [];
    }
  }
  return found;
}

function nest(conditions: readonly string[], line: string): string[] {
  if (line.startsWith("if")) return [...conditions, line];
  return [...conditions.slice(0, -1), ...(line.startsWith("else") ? [`${conditions.at(-1)}\n${line}`] : [])];
}

function readDefine(line: string, lines: Iterator<string>, conditions: readonly string[]): MakeLine {
  const [, modifiers = "", name = ""] = DEFINE.exec(line) ?? [];
  const body: string[] = [];
  for (let next = lines.next(); !next.done && !/^\s*endef\b/.test(next.value); next = lines.next()) {
    body.push(next.value.trim());
  }
  const exported = modifiers.includes("export");
  return { kind: "assignment", name, operator: "=", value: body.join("\n"), exported, conditions };
}

function readStatement(line: string, conditions: readonly string[]): MakeLine | undefined {
  const assignment = readAssignment(line, conditions);
  if (assignment) return { kind: "assignment", ...assignment };

  const paths = /^[-s]?include (.+)/.exec(line)?.[1];
  if (paths) return { kind: "include", paths, conditions };

  const [kind, ...names] = line.split(" ");
  if ((kind === "export" || kind === "unexport") && !line.includes(":")) return { kind, names, conditions };

  const colon = line.replace(/\$[({][^(){}]*[)}]/g, (reference) => "x".repeat(reference.length)).indexOf(":");
  if (colon <= 0) return undefined;

  const targets = line.slice(0, colon).trim().split(" ");
  const rest = line.slice(colon).replace(/^:+ ?/, "");
  const limited = readAssignment(rest, conditions);
  if (limited) return { kind: "assignment", ...limited, targets };

  const [prerequisites = "", command] = rest.split(/ ?; ?(.*)/);
  return { kind: "rule", targets, prerequisites, conditions, recipe: command ? [`\t${command}`] : [] };
}

function readAssignment(line: string, conditions: readonly string[]): MakeAssignment | undefined {
  const [, modifiers = "", name, operator = "", value = ""] = ASSIGNMENT.exec(line) ?? [];
  return name === undefined ? undefined : { name, operator, value, conditions, exported: modifiers.includes("export") };
}
