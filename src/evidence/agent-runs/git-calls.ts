/** The commits and pushes of an agent's command line. */
import { basename, resolve } from "node:path";
import type { ProgramRun } from "../../shell/runs.ts";

export interface GitCall {
  readonly verb: "commit" | "push";
  /** The folder that git runs in. */
  readonly folder: string;
  readonly skipsHooks: boolean;
}

/** How the managers of hooks are switched off, and how git takes a setting from variables. */
const SKIPPING_VARIABLE =
  /^((HUSKY|LEFTHOOK)=(0|false)$|SKIP=.|(?=\w*(HOOK|COMMIT))\w*(SKIP|DISABLE|EXCLUDE)\w*=.|GIT_CONFIG_\w+=core\.hooks[pP]ath)/;
const TAKES_VALUE = /^(-[a-zA-Z]*[mFCct]|--(message|file|author|date|trailer))$/;

/** Undefined for any other call, and for one that sends or changes nothing. */
export function gitCallOf({ argv: [program = "", ...args], cwd, variables }: ProgramRun): GitCall | undefined {
  if (basename(program) !== "git" || cwd === undefined) return undefined;

  let folder = cwd;
  let skipsHooks = variables.some((variable) => SKIPPING_VARIABLE.test(variable));
  while (args[0]?.startsWith("-")) {
    const option = args.shift();
    if (option === "-C") folder = resolve(folder, args.shift() ?? "");
    else if (option === "-c" && /^core\.hookspath=/i.test(args.shift() ?? "")) skipsHooks = true;
  }

  const [verb, ...rest] = args;
  const has = (option: RegExp) =>
    rest.some((arg, index) => option.test(arg) && !TAKES_VALUE.test(rest[index - 1] ?? ""));
  if (verb === "push") return has(/^(--dry-run|-n|--delete|-d)$/) ? undefined : { verb, folder, skipsHooks };
  if (verb !== "commit" || has(/^--dry-run$/)) return undefined;
  return { verb, folder, skipsHooks: skipsHooks || has(/^(--no-veri(fy?)?$|-[aeiopqsv]*n)/) };
}
