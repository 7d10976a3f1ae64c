import type { ProjectFiles } from "../../tree/content.ts";
import { callsOf, callsOfScript, type Lead, leadingOptions, type ProgramCall } from "./calls.ts";
import { locate, nameOf } from "./files.ts";
import { isShellScript } from "./meaning.ts";
import { wholeFile } from "./parts.ts";

const INTERPRETER = /^(node|tsx|ts-node|zx|jiti|python[\d.]*|ruby|perl)$/;
const INTERPRETER_VALUED = "-r --require --import --loader --env-file --conditions -W -X";

const TEST_FILE = /[._-](test|spec)\.\w+$|(^|\/)test_[^/]*$/;
const TOOLING_FOLDER = /(^|\/)(_?scripts?|tools?|tooling|\.?ci|\.github|hack|(\.?mise-)?tasks)\//;
const TOOLING_NAME = /^(run|runner|runtests|build|check|lint|ci|verify|validate|compile|esbuild|typecheck)([._-]|$)/;
const PRODUCT_FOLDER = /(^|\/)(src|lib|dist|node_modules)\//;

/** Follows a call that runs one of the project's own scripts, or gives a shell a line to run. */
export function followScriptFile({ argv, cwd }: ProgramCall, files: ProjectFiles): Lead | undefined {
  const [name = "", ...args] = argv;
  if (/^((ba|da|z|k)?sh|source|\.)$/.test(name)) {
    const { options, rest } = leadingOptions(args, "-o -eo -euo -euxo -exo");
    if (options.some((option) => /^-\w*c/.test(option))) return { next: callsOf({ run: rest[0] ?? "", cwd }) };

    const file = rest[0] && locate(cwd, rest[0]);
    const environment = file && /(^|\/)(activate|\.env[^/]*)$/.test(file);
    return file && !environment && !options.includes("-n") ? runShellScript(file, cwd, files) : {};
  }

  if (INTERPRETER.test(name)) {
    const { options, rest } = leadingOptions(args, INTERPRETER_VALUED);
    const file = rest[0] && locate(cwd, rest[0]);
    const runsIt = !options.some((option) => /^(--test|--check|--eval|-[cep])$/.test(option));
    return file && runsIt && isTooling(file) ? { task: nameOf(file), parts: [wholeFile(file)] } : {};
  }

  const file = /\/|\.py$/.test(name) ? locate(cwd, name) : undefined;
  if (!file) return undefined;
  if (isShellScript(file, files.read(file))) return runShellScript(file, cwd, files);
  return isTooling(file) ? { task: nameOf(file), parts: [wholeFile(file)] } : {};
}

function runShellScript(file: string, cwd: string, files: ProjectFiles): Lead {
  const next = callsOfScript(file, { run: files.read(file) ?? "", cwd });
  return { task: nameOf(file), parts: [wholeFile(file)], next };
}

/** Only its path tells a program that runs the checks from one that is being checked. */
function isTooling(file: string): boolean {
  if (TEST_FILE.test(file) && !/^run/.test(nameOf(file))) return false;
  return !PRODUCT_FOLDER.test(file) && (TOOLING_FOLDER.test(file) || TOOLING_NAME.test(nameOf(file)));
}
