import { locate } from "./files.ts";
import { toolOf } from "./tools.ts";
import type { TracedCall } from "./trace.ts";

/** Options that change what is printed or how fast, and not what is verified. */
const COSMETIC_VALUED =
  /^(--(reporters?|format|output-format|out-format|outputFile|junit-?xml|cov|cov-report|maxWorkers|tb|durations|timeout)|-(n|j|coverprofile|covermode|timeout|count))$/;
const COSMETIC =
  /^(-v+|-q+|-ra|-x|--|--(verbose|quiet|silent|(no-)?colou?r|ci|run|coverage|locked|frozen|runInBand|no-fix|no-fail-fast|noEmit|pretty|watch|watchAll|cov-\w+))$/;

/** Tools that take in their whole folder unless they are given paths. */
const TAKES_ALL =
  /^(pytest|vitest|jest|eslint|ruff (check|format)|biome check|mypy|pyright|golangci-lint run|go \w+)\b/;

const SPELLINGS: [RegExp, string][] = [
  [/^vitest run\b/, "vitest"],
  [/^biome ci\b/, "biome check"],
  [/^(cargo .*) --all( |$)/, "$1 --workspace$2"],
  [/^go build -o \S+/, "go build"],
];

/** Whether running `check` verifies what `step` does. */
export function covers(check: TracedCall, step: TracedCall): boolean {
  if (check.cwd !== step.cwd || check.argv[0] !== step.argv[0]) return false;
  if (check.argv.join("\0") === step.argv.join("\0")) return true;
  if (!toolOf(check.argv) || !toolOf(step.argv)) return false;

  const given = essenceOf(check);
  const wanted = essenceOf(step);
  if (!wanted.every((word) => given.includes(word) || !word.startsWith("-"))) return false;
  if (!given.every((word) => wanted.includes(word) || /^(--workspace|--all-\w+|-race|--strict)$/.test(word)))
    return false;

  const extra = wanted.filter((word) => !given.includes(word));
  const whole = TAKES_ALL.exec(given.join(" "))?.[0].split(" ");
  const unlimited = whole !== undefined && given.slice(whole.length).every((word) => word.startsWith("-"));
  return extra.length === 0 || unlimited;
}

function essenceOf({ argv }: TracedCall): string[] {
  const words = SPELLINGS.reduce((line, [from, to]) => line.replace(from, to), argv.join(" ")).split(" ");
  return words
    .filter((word, index) => {
      const [name = ""] = word.split("=");
      const isValue = !word.startsWith("-") && COSMETIC_VALUED.test(words[index - 1] ?? "");
      return !isValue && !COSMETIC.test(name) && !COSMETIC_VALUED.test(name);
    })
    .map((word) => (word.startsWith("-") ? word : (locate("", word) ?? word)))
    .filter((word) => word !== "" && word !== "...");
}
