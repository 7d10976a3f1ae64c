import { nameOf } from "../../project/files.ts";

const SYSTEMS =
  "aix android darwin dragonfly freebsd illumos ios js linux netbsd openbsd plan9 solaris wasip1 windows zos";
const PROCESSORS = "386 amd64 arm arm64 loong64 mips mipsle mips64 mips64le ppc64 ppc64le riscv64 s390x wasm";

interface GoBuild {
  readonly tags: readonly string[];
  readonly variables: NodeJS.ProcessEnv;
}

/** Whether Go compiles a test file, by its name and its `//go:build` line. It is an error to name a package with none. */
export function isBuilt(path: string, text: string | undefined, { tags, variables }: GoBuild): boolean {
  const system = variables.GOOS || process.platform;
  const processor = variables.GOARCH || process.arch.replace("x64", "amd64");
  const given = [...tags, system, processor, "unix", "gc", ...(variables.CGO_ENABLED === "0" ? [] : ["cgo"])];
  const isSet = (tag: string) => given.includes(tag) || /^go1\.\d+$/.test(tag);

  const endings = nameOf(path).split("_").slice(1, -1);
  const isAmong = (names: string) => names.split(" ").includes(endings.at(-1) ?? "");
  const needed = [PROCESSORS, SYSTEMS].flatMap((names) => (isAmong(names) ? endings.splice(-1) : []));

  const condition = /^\/\/go:build (.+)/m.exec(text?.split(/^package /m, 1)[0] ?? "")?.[1];
  return text !== undefined && needed.every(isSet) && (condition === undefined || holds(condition, isSet));
}

function holds(condition: string, isSet: (tag: string) => boolean): boolean {
  const flat = (text: string) => text.split("||").some((all) => all.split("&&").every((term) => /^(1|!0)$/.test(term)));
  const innermost = /\(([^()]*)\)/;

  let text = condition.replace(/[\w.]+/g, (tag) => (isSet(tag) ? "1" : "0")).replace(/\s/g, "");
  while (innermost.test(text)) text = text.replace(innermost, (_, inside: string) => (flat(inside) ? "1" : "0"));
  return flat(text);
}
