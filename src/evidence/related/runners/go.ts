import { asPattern } from "../../../text/patterns.ts";
import type { ProjectFiles } from "../../../tree/content.ts";
import { folderOf, within } from "../../../tree/paths.ts";
import { locate, nameOf, search, unique, upFrom } from "../../project/files.ts";
import type { TestPick } from "../picks.ts";
import { named, type OptionTable, readArguments } from "./arguments.ts";
import { isBuilt } from "./go-constraints.ts";
import { isBelow, keptFile, pathFrom, type ReadCall, type RunnerModel } from "./runner.ts";
import { GO_TRACER } from "./trace-plugins.ts";

const OPTIONS: OptionTable = {
  valued:
    named(`(test\\.)?run skip tags timeout count cpu parallel p shuffle vet exec toolexec mod modfile overlay pgo (gc|ld|asm)flags
    cover(mode|pkg|profile) (cpu|mem|block|mutex)profile trace outputdir bench benchtime`),
  plain: named("v race msan asan short failfast cover json benchmem trimpath fullpath a x buildvcs"),
  dropped: named("v json failfast vet cover.* (cpu|mem|block|mutex)profile trace outputdir bench.*"),
  refused: named("c o n C list fuzz args update golden h help"),
};

const GOTESTSUM: OptionTable = {
  valued: named(
    "f format format-icons junitfile(-(project-name|test\\w+-\\w+))? jsonfile packages max-fails post-run-command hide-summary",
  ),
  dropped: named(".*"),
  refused: named("raw-command rerun-fails.* watch"),
};

const TEST_FUNCTION = /^func ((?!TestMain\b)(?:Test|Example|Fuzz)(?!\p{Ll})[\p{L}\d_]*)\(/gmu;

/** A variable of the package that has no value until some test gives it one. */
const SHARES_STATE = /^var [a-zA-Z][^=\n]*$|^var \(\n(\t.*\n)*\t\w+ [^=\n]*$/m;

export const go: ReadCall = ({ launcher, program, name, args, cwd, env }, files) => {
  const isWrapped = name === "gotestsum";
  const own = isWrapped ? argumentsBehind(args) : args.slice(1);
  const given = own && readArguments(own, OPTIONS);
  const module = moduleAround(cwd, files);
  if (!given || given.operands.some((operand) => operand.endsWith(".go"))) return undefined;

  const variables = { ...process.env, ...env };
  const standing = readArguments(variables.GOFLAGS?.split(" ") ?? [], OPTIONS);
  const values = (names: string) => [standing, given].flatMap((each) => each?.values(names) ?? []);
  const tags = values("tags");
  const build = {
    tags: [...(tags.at(-1)?.split(/[ ,]+/) ?? []), ...values("race").map(() => "race")],
    variables,
  };
  const isCompiled = (path: string) =>
    /(^|\/)[^_./][^/]*_test\.go$/.test(path) && isBuilt(path, files.read(path), build);

  const patterns = (given.operands.length > 0 ? given.operands : ["."]).flatMap((operand) => {
    const isImportPath = module.name !== undefined && isBelow(operand, module.name);
    if (isImportPath) return locate(module.folder ?? "", `.${operand.slice(module.name?.length)}`) ?? [];
    return operand.startsWith(".") ? (locate(cwd, operand) ?? []) : [];
  });
  const isTested = (folder: string) => patterns.some((pattern) => isMatch(folder, pattern, files));

  // Only one `-run` counts, so the call's own stays, and then whole packages run.
  const picksTests = values("(test\\.)?run").length === 0;
  const testsIn = (path: string) => [...(files.read(path) ?? "").matchAll(TEST_FUNCTION)].map(([, test = ""]) => test);
  const testsOfPackage = (folder: string) =>
    files.list(folder).flatMap((each) => (each.endsWith("_test.go") ? testsIn(within(folder, each)) : []));

  /** A name that is no function of the file may be a suite's method, which some function of the package runs. */
  function testsOf({ file, tests }: TestPick): readonly string[] {
    const declared = testsIn(file);
    const isMethod = (test: string) =>
      new RegExp(`^func \\(.*\\) ${asPattern(test)}\\(`, "m").test(files.read(file) ?? "");
    if (tests && !tests.some(isMethod)) return tests.filter((test) => declared.includes(test));
    return declared.length > 0 ? declared : testsOfPackage(folderOf(file));
  }

  const isBuiltByGo = /^go (run|tool)$/.test(launcher.slice(-2).join(" "));
  const start = isWrapped ? [...launcher.slice(0, isBuiltByGo ? -2 : undefined), "go"] : [...launcher, program];
  const callOf = (picks: readonly TestPick[], options: readonly string[]) => ({
    argv: [
      ...[...start, "test", "-v", "-vet=off", ...options],
      ...(standing?.values("coverprofile").length ? ["-coverprofile="] : []),
      ...(picksTests ? [`-run=^(${unique(picks.flatMap(testsOf)).join("|")})$`] : []),
      // The packages must come before any option that only the tests know.
      ...unique(picks.map(({ file }) => pathFrom(cwd, folderOf(file)))),
      ...given.kept,
    ],
  });
  const tracing: RunnerModel["tracing"] = (paths, evidenceStore) => {
    const tracer = [process.execPath, keptFile(evidenceStore, "go-trace.cjs", GO_TRACER), module.name];
    // Go knows both kinds of quotes here, and no escapes.
    const words = tracer.map((word) => (word?.includes("'") ? `"${word}"` : `'${word}'`));
    const picks = paths.map((file) => ({ file }));
    return callOf(picks, [`-coverpkg=${module.name}/...`, `-exec=${words.join(" ")}`]);
  };

  return {
    runner: "go",
    endWith: "SIGINT",
    picksTests,
    settings: given.kept,
    testsIn,
    sharesState: (path) => SHARES_STATE.test(files.read(path) ?? ""),
    has: (path) => path.endsWith("_test.go") && isTested(folderOf(path)) && isCompiled(path),
    command: (picks, { failFast }) => callOf(picks, failFast ? ["-failfast"] : []),
    tracing: module.name === undefined || values("exec").length > 0 ? undefined : tracing,
    picksNamed(failure, paths) {
      const [path = "", test] = failure.split(" > ");
      const inPackage = paths.filter((each) => importPathOf(folderOf(each), files) === path);
      const outermost = test?.split("/")[0];
      if (outermost === undefined) return inPackage.map((file) => ({ file }));
      return inPackage
        .filter((file) => testsIn(file).includes(outermost))
        .map((file) => ({ file, tests: [outermost] }));
    },
  };
};

/** What gotestsum gives to `go test`. */
function argumentsBehind(args: readonly string[]): string[] | undefined {
  const dashes = args.includes("--") ? args.indexOf("--") : args.length;
  const own = readArguments(args.slice(0, dashes), GOTESTSUM);
  const rest = [
    ...(own?.operands ?? []),
    ...args.slice(dashes + 1),
    ...(own?.values("packages").flatMap((each) => each.split(" ")) ?? []),
  ];
  return own && (rest.length > 0 ? rest : ["./..."]);
}

function moduleAround(cwd: string, files: ProjectFiles) {
  const { file, folder } = search(files, upFrom(cwd), ["go.mod"]);
  return { folder, name: file && /^module\s+"?([^\s"]+)/m.exec(files.read(file) ?? "")?.[1] };
}

function importPathOf(folder: string, files: ProjectFiles): string {
  const module = moduleAround(folder, files);
  return [module.name, folder.slice(module.folder?.length).replace(/^\//, "")].filter(Boolean).join("/");
}

/** `...` leaves out other modules, and the folders that Go takes for no code of the project's. */
function isMatch(folder: string, pattern: string, files: ProjectFiles): boolean {
  if (nameOf(pattern) !== "...") return folder === pattern;

  const top = folderOf(pattern);
  const isSkipped = /(^|\/)([._]|(testdata|vendor)(\/|$))/.test(folder.slice(top.length));
  return isBelow(folder, top) && !isSkipped && moduleAround(folder, files).folder === moduleAround(top, files).folder;
}
