import * as z from "zod";
import { count, duration, formatVersion, must, nameOf, text } from "../config/rules.ts";
import { agentSchema, configSchema } from "../config/schema.ts";
import type { Dialect } from "../config/yaml.ts";

export const LENGTHS = ["short", "medium", "long", "very-long"] as const;

export type Length = (typeof LENGTHS)[number];

export const MAX_REPEATS = 100;

const COMMAND = "a shell command";
const WEIGHT = must("a number above 0");
const PRICE = must("dollars for a million tokens, such as 1.25");

const hiddenCheck = z.strictObject({ run: text(COMMAND), weight: z.number(WEIGHT).positive(WEIGHT).optional() });

/** A task's own value takes the place of the suite's. */
const setting = {
  repository: text("a folder, or a git URL").optional(),
  commit: text("a commit").optional(),
  setup: text(COMMAND).optional(),
  checks: z.record(nameOf("a check", "test"), text(COMMAND), must("names with their commands")).optional(),
  overlay: text("a folder").optional(),
  timeout: duration('a time such as "30m"').optional(),
  tokens: count("a number of tokens").optional(),
};

const task = z.strictObject(
  {
    request: text("what the agent is asked to do"),
    length: z.enum(LENGTHS, must(`one of ${LENGTHS.join(", ")}`)),
    hidden: z
      .record(
        nameOf("a check", "rounds"),
        z.union([text(COMMAND), hiddenCheck], must('a command, or have "run:" below it')),
        must("names with their commands"),
      )
      .refine((checks) => Object.keys(checks).length > 0, must("at least one check")),
    ...setting,
  },
  must("keys with values: request, length and hidden"),
);

const price = z.number(PRICE).min(0, PRICE);
const prices = z.strictObject({ input: price, cached: price, output: price }, must("keys: input, cached and output"));

const suite = z.strictObject(
  {
    version: formatVersion,
    repeats: count("a whole number above 0")
      .max(MAX_REPEATS, must(`at most ${MAX_REPEATS}`))
      .optional(),
    agents: configSchema.shape.agents,
    sandbox: configSchema.shape.sandbox,
    prices: prices.optional(),
    ...setting,
    tasks: z
      .record(
        z.string().regex(/^[\p{L}\p{N}][\p{L}\p{N}_.-]{0,79}$/u, { error: "cannot name a task. Use one word" }),
        task,
        must("names with their tasks, and not a list"),
      )
      .refine((tasks) => Object.keys(tasks).length > 0, must("at least one task")),
  },
  { error: 'expected keys with values, such as "tasks:"' },
);

export type SuiteFile = z.infer<typeof suite>;

export type TokenPrices = z.infer<typeof prices>;

export const SUITE: Dialect<SuiteFile> = {
  schema: suite,
  keysAt(path) {
    const place = path.map((key, depth) => (depth % 2 === 1 ? "*" : key)).join(".");
    const shapes: Record<string, { shape: object }> = {
      "": suite,
      prices,
      "agents.*": agentSchema,
      "tasks.*": task,
      "tasks.*.hidden.*": hiddenCheck,
    };
    return Object.keys(shapes[place]?.shape ?? {});
  },
  // A commit such as 1234e56 is no number, and neither is the command `true` a switch.
  readWord(written, _, path) {
    const key = path.at(-1) ?? "";
    const isField = path.length % 2 === 1 || path[0] === "prices";
    const word = written.trim().toLowerCase();
    if (isField && /^(length|timeout)$/.test(key)) return key === "length" ? word.replace(/[ _]/, "-") : word;

    const isNumber = isField && /^(version|repeats|tokens|turns|weight|input|cached|output)$/.test(key);
    return isNumber && word !== "" && !Number.isNaN(Number(word)) ? Number(word) : written;
  },
};
