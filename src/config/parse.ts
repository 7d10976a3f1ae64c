import { MAX_CONFIG_BYTES, type Source } from "./cache.ts";
import { readLimit } from "./limits-schema.ts";
import {
  agentSchema,
  type ConfigFile,
  checkSchema,
  configSchema,
  factsSchema,
  probeSchema,
  tasksSchema,
  verdictsSchema,
} from "./schema.ts";
import { type Dialect, type Parsed, parseYaml } from "./yaml.ts";

export const SWITCH_WORDS = new Map([
  ...["true", "on", "yes"].map((word) => [word, true] as const),
  ...["false", "off", "no"].map((word) => [word, false] as const),
]);

const CONFIG: Dialect<ConfigFile> = {
  schema: configSchema,
  keysAt,
  readWord,
  advise: (key, path) => (path.length === 0 && key in verdictsSchema.shape ? 'Indent it below "govern:".' : undefined),
};

export function parseConfig(source: Source): Parsed<ConfigFile> | { problem: string } {
  return parseYaml(source, CONFIG, MAX_CONFIG_BYTES);
}

function readWord(written: string, bare: boolean, path: readonly string[]): unknown {
  const [top, key = "", field] = path;
  const word = written.trim().toLowerCase();
  const off = SWITCH_WORDS.get(word) === false;

  if (top === "version" || (top === "agents" && field === "turns")) return Number(word);
  if (top === "inform" || top === "background") return SWITCH_WORDS.get(word) ?? word;
  if (top === "govern" || top === "collect") return SWITCH_WORDS.get(word);
  if (top === "stop" && off) return "off";
  if (top === "tasks") return readLimit(key, word) ?? written;
  if (top === "stop" || top === "verify" || field === "when" || field === "timeout" || field === "ttl") return word;
  if (top === "facts") return key === "lapse" || word === "" || Number.isNaN(Number(word)) ? word : Number(word);
  if (top === "notify" && bare) return SWITCH_WORDS.get(word) ?? written;
  if ((top !== "checks" && top !== "probes") || path.length !== 2 || !bare) return written;

  // `test: true` would be a check that always passes, where the writer meant to switch one on.
  return SWITCH_WORDS.get(word) ?? written;
}

/** By the length of a path and then its first key, the fixed keys there. */
const SHAPES: readonly Readonly<Record<string, { shape: object }>>[] = [
  { "": configSchema },
  { govern: verdictsSchema, facts: factsSchema, tasks: tasksSchema },
  { checks: checkSchema, probes: probeSchema, agents: agentSchema },
];

function keysAt(path: readonly string[]): string[] {
  return Object.keys(SHAPES[path.length]?.[path[0] ?? ""]?.shape ?? {});
}
