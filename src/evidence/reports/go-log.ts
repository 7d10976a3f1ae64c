const TURN = /^=== (?:RUN|PAUSE|CONT|NAME) +(\S*)$/;
const RESULT = /^ *--- (PASS|FAIL|SKIP): (\S+) \(/;

/** The lines of `go test -v` as they would be without it: what a test has logged comes after its failure, or not at all. */
export function withoutGoProgress(lines: readonly string[]): string[] {
  const kept: string[] = [];
  const logged = new Map<string, string[]>();
  let own: string[] | undefined;

  for (const line of lines) {
    const [, running] = TURN.exec(line) ?? [];
    const [, outcome, ended] = RESULT.exec(line) ?? [];
    if (running !== undefined) {
      own = logged.get(running) ?? [];
      logged.set(running, own);
    } else if (ended !== undefined) {
      for (const each of outcome === "FAIL" ? [line, ...(logged.get(ended) ?? [])] : []) kept.push(each);
      logged.delete(ended);
      own = undefined;
    } else {
      (own && line.startsWith("    ") ? own : kept).push(line);
    }
  }
  return [...kept, ...[...logged.values()].flat()];
}
