import { parseOptions } from "../../shell/options.ts";
import type { ProjectFiles } from "../../tree/content.ts";
import { callsOf, type Lead, leadingOptions, type ProgramCall } from "./calls.ts";
import { locate, search, upFrom } from "./files.ts";
import { JUSTFILES, readJustfile } from "./justfile.ts";
import { readMakefile } from "./makefile.ts";
import { readMise } from "./mise.ts";
import type { Part } from "./parts.ts";
import type { RunnerDefinition, TaskBook } from "./task-book.ts";
import { readTaskfile, TASKFILES } from "./taskfile.ts";

/** What a runner was asked for. */
interface Request {
  readonly folder?: string;
  readonly file?: string;
  readonly tasks: readonly string[];
}

export interface TaskRunner {
  /** The words before a task's name. */
  readonly command: readonly string[];
  readonly fileOption?: string;
  request(args: readonly string[]): Request | undefined;
  open(files: ProjectFiles, cwd: string, file?: string): TaskBook;
}

const MISE_COMMANDS = /^(install|i|use|u|trust|exec|x|ls|env|set|settings|activate|doctor|tasks|upgrade|watch|fmt)$/;

const PLAIN_OPTION = /^(run|-[Cfsk]|-j\d*|--(silent|quiet|no-print-directory)|--(directory|file|justfile|jobs)=.*)$/;

const isTask = (word: string) => !word.includes("=") && !/^\d+$/.test(word);

/** Opens the named file, or else the first that a search finds. */
function opener(
  names: readonly string[],
  foldersOf: (cwd: string) => string[],
  read: (files: ProjectFiles, file: string, cwd: string) => TaskBook,
): TaskRunner["open"] {
  return (files, cwd, named) => {
    const { file, places } = named === undefined ? search(files, foldersOf(cwd), names) : { file: named, places: [] };
    const book = file === undefined ? { places: [], definitions: [], task: () => undefined } : read(files, file, cwd);
    return { ...book, places: [...places, ...book.places] };
  };
}

/** In the order in which their tasks are proposed: a Makefile beside a newer runner usually only forwards to it. */
export const RUNNERS: readonly TaskRunner[] = [
  {
    command: ["mise", "run"],
    request(args) {
      const valued = "-C --cd -j --jobs -E --env -o --output";
      const first = leadingOptions(args, valued);
      if (MISE_COMMANDS.test(first.rest[0] ?? "ls")) return undefined;

      const { options, rest } = leadingOptions(first.rest.slice(/^(run|r)$/.test(first.rest[0] ?? "") ? 1 : 0), valued);
      const [folder] = parseOptions([...first.options, ...options], valued).values("-C", "--cd");
      return { folder, tasks: rest.filter((_, index) => index === 0 || rest[index - 1] === ":::") };
    },
    open: (files, cwd) => readMise(files, cwd),
  },
  {
    command: ["just"],
    fileOption: "--justfile",
    request(args) {
      const valued = "-f --justfile -d --working-directory --shell --color --dotenv-path";
      const { options, rest } = leadingOptions(args, valued);
      const given = parseOptions(options, valued);
      if (given.has("--list", "-l", "--fmt", "--version", "--summary")) return undefined;

      const words = rest.filter(isTask);
      const inModule = words.length > 1 ? [`${words[0]}::${words[1]}`] : [];
      return { file: given.values("-f", "--justfile")[0], tasks: [...words, ...inModule] };
    },
    open: opener(JUSTFILES, upFrom, (files, file) => readJustfile(files, file)),
  },
  {
    command: ["task"],
    fileOption: "--taskfile",
    request(args) {
      const options = parseOptions(args, "-d --dir -t --taskfile -o --output -C --concurrency");
      if (options.has("--list", "-l", "--list-all", "-a", "--version")) return undefined;

      const tasks = options.operands.slice(0, options.beforeDashes).filter(isTask);
      return { folder: options.values("-d", "--dir")[0], file: options.values("-t", "--taskfile")[0], tasks };
    },
    open: opener(TASKFILES, upFrom, (files, file) => readTaskfile(files, file)),
  },
  {
    command: ["make"],
    fileOption: "--file",
    request(args) {
      const options = parseOptions(args, "-C --directory -f --file --makefile -I -o -W");
      if (options.has("--version")) return undefined;

      const [file] = options.values("-f", "--file", "--makefile");
      return { folder: options.values("-C", "--directory")[0], file, tasks: options.operands.filter(isTask) };
    },
    open: opener(["GNUmakefile", "makefile", "Makefile"], (cwd) => [cwd], readMakefile),
  },
];

export function followTaskRunner(call: ProgramCall, files: ProjectFiles): Lead | undefined {
  const [program, ...args] = call.argv;
  const runner = RUNNERS.find(({ command }) => command[0] === (program === "gmake" ? "make" : program));
  if (!runner) return undefined;

  const request = runner.request(args);
  const cwd = request && locate(call.cwd, request.folder ?? ".");
  if (!request || cwd === undefined) return {};

  const file = request.file === undefined ? undefined : locate(cwd, request.file);
  if (request.file !== undefined && !file) return {};

  const book = runner.open(files, cwd, file);
  const { places } = book;
  const callOf = (task: string): ProgramCall => ({
    argv: [...runner.command, ...(request.file ? [`${runner.fileOption}=${request.file}`] : []), task],
    cwd,
  });
  const partOf = ({ file: own, name, meaning }: RunnerDefinition): Part => ({
    file: own,
    name,
    meaning,
    read: (state) =>
      runner.open(state, cwd, file).definitions.findLast((each) => each.file === own && each.name === name)?.text,
  });

  // Any other word may set a variable, or be a task's argument.
  const isUnderstood = (arg: string, index: number) =>
    PLAIN_OPTION.test(arg) || /^-[Cf]$/.test(args[index - 1] ?? "") || book.task(arg) !== undefined;
  const env = args.every(isUnderstood) ? {} : undefined;

  const [name] = request.tasks;
  if (name === undefined) {
    const own = places.find((place) => files.read(place) !== undefined);
    const read = (state: ProjectFiles) => runner.open(state, cwd, file).first;
    const parts = own === undefined ? [] : [{ file: own, name: "default task", read, meaning: (text: string) => text }];
    return { places, parts, env, next: book.first === undefined ? [] : [callOf(book.first)] };
  }

  const isPlain = cwd === call.cwd && callOf(name).argv.join("\0") === call.argv.join("\0");
  if (!isPlain) {
    // The other words are a task's arguments.
    const known = request.tasks.filter((each) => book.task(each));
    return { places, env, next: (known.length > 0 ? known : [name]).map(callOf) };
  }

  const task = book.task(name);
  if (!task) return { places, task: name };

  const next = [...task.needs.map(callOf), ...task.commands.flatMap(callsOf)];
  return { places, next, task: name, parts: task.definitions.map(partOf), attended: task.attended, env: task.env };
}
