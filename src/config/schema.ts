import { posix } from "node:path";
import * as z from "zod";
import { DURATION } from "./duration.ts";
import { limitsSchema } from "./limits-schema.ts";
import { count, duration, formatVersion, must, nameOf, text, texts } from "./rules.ts";

const on = (description: string) => z.boolean(must("true or false")).optional().describe(description);

export const verdictsSchema = z.strictObject({
  reuse: on("Answer a repeated read or search with a pointer to the earlier result."),
  nudge: on("Add a note to a repeated test, a loop, a commit of unseen changes, or a push on checks that do not pass."),
  hold: on("Refuse, once, a write that would undo someone else's change."),
});

const INSIDE = 'a folder in the repository, such as "packages/api"';
const RELATED =
  'a shell command with {files} in it, such as "rspec {files}", or a test runner\'s call, such as "go test ./..."';

export const checkSchema = z.strictObject({
  run: text("a shell command").optional().describe("The shell command. It passes if it exits with 0."),
  inputs: texts('a pattern such as "src/**"').optional().describe("The files that it rests on. By default, all."),
  outputs: texts('a pattern such as "generated/**"')
    .optional()
    .describe("Files that it writes and git does not ignore."),
  cwd: text(INSIDE)
    .refine((path) => !/^([/~]|\.\.(\/|$))/.test(posix.normalize(path.trim())), must(INSIDE))
    .optional()
    .describe("The folder to run it in, from the repository's root."),
  timeout: duration('a time such as "90s" or "20m"').optional().describe("When to end it. By default 30m."),
  report: text('a path such as "junit.xml"').optional().describe("The JUnit XML or TAP files that it writes."),
  also: texts("a shell command").optional().describe("Other spellings, which count when the agent runs them."),
  when: z.enum(["stop", "push", "manual"], must("stop, push or manual")).optional().describe("When it is needed."),
  related: text(RELATED)
    .regex(/\{files\}|test|jest/, must(RELATED))
    .optional()
    .describe(
      "Where no test runner is found: a command that runs the test files in {files}, or a plain call of a known runner.",
    ),
});

const TTL = 'a time such as "10m", or 0 for every use';

export const probeSchema = z.strictObject({
  run: text("a shell command").optional().describe("A shell command that prints the state of something outside."),
  cwd: checkSchema.shape.cwd,
  ttl: z
    .union([z.number().min(0, must(TTL)), z.string().regex(DURATION, must(TTL))], must(TTL))
    .optional()
    .describe("For how long a reading stands. By default it runs at every use."),
  timeout: duration('a time such as "90s"').optional().describe("When to end it. By default 30s."),
});

export const factsSchema = z.strictObject(
  {
    threshold: z
      .number(must("a number from 0 to 1"))
      .min(0, must("a number from 0 to 1"))
      .max(1, must("a number from 0 to 1"))
      .optional()
      .describe("What two agents' confidences must average above, to verify a fact."),
    lapse: duration('a time such as "24h"').optional().describe("For how long a fact with no evidence stands."),
    brief: count("a number of tokens").optional().describe("The most tokens that a brief takes."),
  },
  must("keys with values: threshold, lapse or brief"),
);

/** Commands by name. `off` takes out one that another file named. */
function commands<Entry extends z.ZodType>(entry: Entry, what: string, example: string) {
  return z.record(
    nameOf(what, "unit-tests"),
    z.union([text("a shell command"), z.literal(false), entry], must('a command, or have "run:" below it')),
    must(`names with their commands, such as "${example}", and not a list`),
  );
}

export const agentSchema = z.strictObject({
  command: text("a shell command").optional().describe("Any program. It gets its brief on stdin."),
  host: text("the name of a host").optional().describe("The host to run. By default, the one with this agent's name."),
  model: text("the name of a model").optional().describe("The model, in the host's own words."),
  turns: count("a whole number above 0").optional().describe("The most model turns in one attempt."),
  allow: texts("a permission rule").optional().describe("More tools to permit, in the host's own words."),
  args: texts("an argument").optional().describe("More arguments for the host."),
});

export const tasksSchema = z.strictObject(
  {
    agent: text("the name of an agent").optional().describe("Who does a stage that names no agent."),
    roles: z
      .record(z.string(), text("the name of an agent"), must('roles with their agents, such as "auditor: second"'))
      .optional()
      .describe("By role or stage, who does it."),
    environment: texts("the name of a probe").optional().describe("Probes that fail while the environment is down."),
    risky: texts('a pattern such as "migrations/**"').optional().describe("Files whose change a person must approve."),
    copy: texts('a pattern such as ".env"')
      .optional()
      .describe("Ignored files that a new worktree gets from your checkout."),
    ...limitsSchema.shape,
  },
  must('keys with values, such as "attempts: 3"'),
);

const INFORM = "true, false, every-step or on-change";
const BUDGET = 'strict, off, or a time such as "30s"';

export const configSchema = z.strictObject(
  {
    version: formatVersion,
    inform: z
      .union([z.boolean(), z.enum(["every-step", "on-change"], must(INFORM))], must(INFORM))
      .optional()
      .describe(
        "Tell the agent when lines that it has read change. With every-step, the view also ends each request where that is safe.",
      ),
    collect: on("Replace old tool results with stubs, where the host allows it."),
    govern: z
      .union([z.boolean(), verdictsSchema], must("true or false, or have reuse, nudge and hold below it"))
      .optional()
      .describe("All verdicts at once, or each on its own."),
    checks: commands(checkSchema, "a check", "test: npm test")
      .optional()
      .describe("The commands that prove work, by name."),
    probes: commands(probeSchema, "a probe", "deployed: ./version.sh")
      .optional()
      .describe("The commands that read state outside the repository, by name."),
    facts: factsSchema.optional(),
    stop: z
      .union([z.enum(["strict", "off"]), duration(BUDGET)], must(BUDGET))
      .optional()
      .describe("How long checks may take when an agent stops: a time, strict for all of them, or off."),
    background: z
      .union([z.boolean(), z.literal("wake")], must("true, false or wake"))
      .optional()
      .describe("Whether the checks that a stop leaves go on after it. With wake, a failure wakes an idle agent."),
    verify: z
      .enum(["run", "ask"], must("run or ask"))
      .optional()
      .describe("Whether holdstrue runs the checks at a stop, or asks the agent to."),
    sandbox: text("a command prefix").optional().describe("A command prefix for every check that holdstrue runs."),
    scratch: z
      .strictObject(
        {
          secrets: texts('a pattern such as ".env.test"').describe(
            "The ignored secrets that it may have. By default, none.",
          ),
        },
        must('"secrets:" with patterns below it'),
      )
      .optional()
      .describe("The copy in which earlier code runs."),
    setup: text("a shell command").optional().describe("What makes a task's new worktree ready, such as npm ci."),
    notify: z
      .union([text("a shell command"), z.literal(false)], must("a shell command, or off"))
      .optional()
      .describe("What runs when a gate opens, or a task stops or ends. It gets the card as JSON on stdin."),
    agents: z
      .record(
        nameOf("an agent", "local"),
        z.union([text("a shell command"), agentSchema], must('a command, or have "command:" or "host:" below it')),
        must('names with their settings, such as "local: ./my-agent.sh", and not a list'),
      )
      .optional()
      .describe("Who can work on a task, by name, beside the built-in hosts."),
    tasks: tasksSchema.optional(),
  },
  { error: 'expected keys with values, such as "inform: true"' },
);

export type ConfigFile = z.infer<typeof configSchema>;
export type ProbeEntry = z.infer<typeof probeSchema>;
export type CheckEntry = z.infer<typeof checkSchema>;

export function configJsonSchema(): string {
  return `${JSON.stringify(z.toJSONSchema(configSchema, { target: "draft-7" }), null, 2)}\n`;
}
