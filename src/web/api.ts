/** The routes under /api. They serve the page that ships with them, and no other program. */

import { basename } from "node:path";
import { type Context, Hono } from "hono";
import { bodyLimit } from "hono/body-limit";
import * as z from "zod";
import { STATES } from "../facts/state.ts";
import { readConstraint } from "../runner/constraint.ts";
import { amendTask } from "../runner/decide.ts";
import { findId, nounOf } from "../tasks/chain.ts";
import { REJECTION_TYPES } from "../tasks/contract.ts";
import { quote, withoutControls } from "../text/plain.ts";
import { describeError } from "../workspace/user-files.ts";
import type { Backend } from "./backend.ts";
import { callsView, contextList, filesView, linesView } from "./contexts.ts";
import { conflictList, factList, factView } from "./facts.ts";
import { approve, decidingOn, lookFor, prepare, reject } from "./gate.ts";
import { columnsOf, inboxOf } from "./lists.ts";
import { forestView, taskView } from "./task.ts";

const MAX_BODY_BYTES = 200_000;

const count = z.coerce.number().int().min(1);
const tree = z
  .string()
  .regex(/^[\da-f]{40,64}$/)
  .optional();
const QUERY = z.object({
  q: z.string().max(500).default(""),
  limit: count.default(50),
  seen: count.optional(),
  tree,
  last: count.optional(),
  state: z.enum(STATES).optional(),
  path: z.string().default(""),
});
const APPROVAL = z.object({ seen: z.int().min(1), tree, option: z.string().optional() });
const REJECTION = z.object({ seen: z.int().min(1), reason: z.string(), type: z.enum(REJECTION_TYPES).optional() });
const AMENDMENT = z.object({ text: z.string(), set: z.array(z.string()) });
const RUN = z.object({ retry: z.boolean() });

export function apiOf(backend: Backend): Hono {
  const api = new Hono();
  api.onError((error, context) => json(context, { error: explain(error) }, 400));
  addReads(api, backend);
  addDecisions(api, backend);
  return api.all("*", (context) => json(context, { error: "There is no such route." }, 404));
}

export type Inbox = ReturnType<typeof inboxView>;

function inboxView({ open, board, readOnly }: Backend) {
  const project = open();
  const { summaries, problems } = board.look(project);
  const { root } = project.repo.worktree;
  const about = { repository: basename(root), root, readOnly };
  return { ...about, ...inboxOf(summaries), problems };
}

function addReads(api: Hono, backend: Backend): void {
  function read(path: string, answer: (id: string, query: z.infer<typeof QUERY>) => object | Promise<object>): void {
    api.get(path, async (context) =>
      json(context, await answer(context.req.param("id") ?? "", QUERY.parse(context.req.query()))),
    );
  }
  const { open, board, runs } = backend;

  read("/inbox", () => inboxView(backend));
  read("/tasks", (_, { q, limit }) => columnsOf(board.look(open()).summaries, q, limit));
  read("/tasks/:id", (written, { limit }) => {
    const id = logNamed(backend, written);
    return nounOf(id) === "forest" ? forestView(open(), board, id, limit) : taskView(open(), id, limit);
  });
  read("/tasks/:id/gate", (id, seen) => lookFor(open(), logNamed(backend, id), seen));
  read("/tasks/:id/run", (id) => runs.stateOf(id));
  read("/contexts", (_, { limit }) => contextList(open(), limit));
  read("/contexts/:id/calls", (id, { last }) => callsView(open(), count.parse(id), last));
  read("/contexts/:id/files", (id, { limit }) => filesView(open(), count.parse(id), limit));
  read("/contexts/:id/lines", (id, { path }) => linesView(open(), count.parse(id), path));
  read("/facts", (_, { q, state, limit }) => factList(open(), q, state, limit));
  read("/facts/:id", (id) => factView(open(), id));
  read("/conflicts", (_, { limit }) => conflictList(open(), limit));
}

function addDecisions(api: Hono, backend: Backend): void {
  /** `work` returns why it was not done, if it was not. */
  function decide<Body>(
    verb: string,
    schema: z.ZodType<Body>,
    work: (id: string, body: Body) => Promise<string | undefined> | string | undefined,
  ): void {
    api.post(
      `/tasks/:id/${verb}`,
      bodyLimit({ maxSize: MAX_BODY_BYTES, onError: refuseAsTooLong }),
      async (context) => {
        if (backend.readOnly) return json(context, { error: backend.readOnly }, 403);

        const body = schema.parse(await context.req.json());
        const refusal = await work(logNamed(backend, context.req.param("id") ?? ""), body);
        return refusal ? json(context, { error: refusal }, 409) : json(context, {});
      },
    );
  }

  decide("approve", APPROVAL, (id, approval) => approve(backend, id, approval));
  decide("reject", REJECTION, (id, rejection) => reject(backend, id, rejection));
  decide("run", RUN, (id, { retry }) => void backend.runs.start(id, retry));
  decide("amend", AMENDMENT, (id, { text, set }) => {
    if (nounOf(id) === "forest") throw new Error("A forest is amended by editing its file.");
    return void amendTask(decidingOn(backend, backend.open(), id), text, readConstraints(set));
  });
  decide("prepare", z.object({}), (id) => prepare(backend.open(), id));
}

function refuseAsTooLong(context: Context): Response {
  // The rest of the request is not read, so the connection can carry no other.
  context.header("Connection", "close");
  return json(context, { error: "That is too long. Shorten it." }, 413);
}

function logNamed(backend: Backend, written: string): string {
  return findId(backend.open().database, nounOf(written) === "forest" ? "f" : "t", written);
}

function explain(error: unknown): string {
  const [issue] = error instanceof z.ZodError ? error.issues : [];
  return issue ? `${issue.path.join(".") || "The request"}: ${issue.message}.` : describeError(error);
}

/** Marks that reorder text could make a title or a claim read as something else. */
function json(context: Context, value: object, status: 200 | 400 | 403 | 404 | 409 | 413 = 200): Response {
  const text = JSON.stringify(value, (_, each) => (typeof each === "string" ? withoutControls(each) : each));
  return context.body(text, status, { "Content-Type": "application/json" });
}

/** Each is written as for `--set`. */
function readConstraints(all: readonly string[]): Record<string, string> {
  const entries = all.map((written) => {
    const read = readConstraint(written);
    if ("flaw" in read) throw new Error(`${quote(written)} is no constraint. ${read.flaw}.`);
    return [read.key, read.value];
  });
  return Object.fromEntries(entries);
}
