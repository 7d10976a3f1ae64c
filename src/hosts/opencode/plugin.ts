/** Runs inside OpenCode. It passes events to the server, and does what the replies say. */
import { OPENCODE_VARIABLE } from "../agent-shell.ts";
import { type Fields, fieldsAt, listAt, requiredText, textAt, textsIn } from "../payload.ts";
import { isIdle, LedgerLink, type LinkOptions, type OwnTool, type Tell } from "../plugin/link.ts";
import { joined } from "../plugin/protocol.ts";
import { CHECKING } from "../words.ts";
import type { HookOutput, OpenCode } from "./api.ts";
import { Contexts, type OpencodeContext } from "./contexts.ts";
import { modelKey, prepareRequest } from "./request.ts";
import { bringsInstructions } from "./results.ts";
import { afterBatches, textPart } from "./stored.ts";

const TOAST_MS = 15_000;
const SLOW_STOP_MS = 2000;

export async function start(host: OpenCode, options: LinkOptions): Promise<Fields> {
  if (isIdle(options)) return {};

  // `opencode run` shows no toast, and exits as soon as the agent stops.
  const isOneShot = process.argv[2] === "run";
  const tell: Tell = async (message, variant) => {
    if (isOneShot) console.error(message);
    else await host.client.tui.showToast({ body: { message, variant, duration: TOAST_MS } });
  };
  const link = new LedgerLink("opencode", host.directory, options, tell);
  const contexts = new Contexts(host, link);
  const hook = <Result>(handler: (context: OpencodeContext, input: Fields, output: HookOutput) => Result) =>
    link.guard(async (input: Fields, output: HookOutput) =>
      handler(await contexts.of(requiredText(input, "sessionID")), input, output),
    );

  const tools = link.tools();
  // `doctor` starts no session.
  if (process.env.HOLDSTRUE_PROBE) await link.send("start", { cwd: host.directory, session_id: "doctor" });

  const reportsStops = !options.driven && !isOneShot;
  async function guardStop(context: OpencodeContext): Promise<void> {
    const { speaker, prompt = {}, reply } = context;
    context.reply = undefined;
    if (speaker.agent_id) return void (await context.send("end"));
    if (!reportsStops || reply?.finish !== "stop" || reply.error || reply.summary) return;

    const goOn = async (text: string) => {
      const { agent, model } = prompt;
      const parts = [{ type: "text", text, synthetic: true }];
      const body = { agent, model, variant: fieldsAt(prompt, "model").variant, parts };
      await host.client.session.promptAsync({ path: { id: speaker.session_id }, body });
    };

    // OpenCode is idle by now, and shows no sign of work.
    const slow = setTimeout(
      link.guard(() => tell(CHECKING, "info")),
      SLOW_STOP_MS,
    );
    const answer = await link.stop(speaker, { text: context.words }, goOn);
    clearTimeout(slow);

    // The user may have gone on while the checks ran.
    if (answer.sendBack && context.prompt === prompt) await goOn(answer.sendBack);
  }

  /** By provider and id, the models of OpenCode's list that have been used. */
  const models = new Map<string, Fields>();
  const prepare = link.guard(async (session: string, stored: Fields[]) => {
    const context = await contexts.of(session);
    return passCompaction(context) ? stored : prepareRequest(host, context, models, stored);
  });

  const before = hook(beforeCall);
  return {
    tool: Object.fromEntries(tools.map((tool) => [tool.name, definitionOf(tool)])),
    // Without a Zod schema OpenCode would call every argument required.
    "tool.definition": link.guard(({ toolID }: Fields, output: HookOutput) => {
      output.jsonSchema = tools.find(({ name }) => name === toolID)?.schema ?? output.jsonSchema;
    }),
    "chat.message": hook((context, _, output) => takePrompt(context, output, !reportsStops)),
    "chat.params": link.guard((input: Fields) => {
      const model = fieldsAt(input, "model");
      models.set(modelKey(model.providerID, model.id), model);
    }),
    "tool.execute.before": async (input: Fields, output: HookOutput) => {
      const hold = await before(input, output);
      if (hold) throw new Error(hold);
    },
    "tool.execute.after": hook(afterCall),
    "shell.env": link.guard(async (input: Fields, { env }: HookOutput) => {
      const context = await contexts.ifOpen(textAt(input, "sessionID"));
      if (context && env) Object.assign(env, { [OPENCODE_VARIABLE]: context.speaker.session_id });
    }),
    "experimental.text.complete": hook((context, _, output) => {
      context.words = textAt(output, "text");
    }),
    "experimental.session.compacting": hook((context) => {
      context.compacting = true;
      return context.send("compacting");
    }),
    "experimental.chat.messages.transform": link.guard(async (_: Fields, output: HookOutput) => {
      const stored = listAt(output, "messages");
      const [first] = stored;
      // Only a compaction's input can be empty, and then it names no session.
      if (!first) return (await contexts.all()).forEach(passCompaction);

      const prepared = await prepare(requiredText(fieldsAt(first, "info"), "sessionID"), stored);
      // The stored batches apply whatever has failed, and to a summary's input, whose originals might not fit the window.
      if (Array.isArray(output.messages)) output.messages.splice(0, Infinity, ...afterBatches(prepared ?? stored));
    }),
    event: link.guard(async (input: Fields) => {
      const event = fieldsAt(input, "event");
      const properties = fieldsAt(event, "properties");
      if (event.type === "session.created") contexts.created.add(properties.sessionID);

      const context = await contexts.ifOpen(textAt(properties, "sessionID"));
      const info = fieldsAt(properties, "info");
      if (!context) return;
      if (event.type === "message.updated" && info.role === "assistant") context.reply = info;
      if (event.type === "permission.asked") await notePermissionAsked(context, properties);
      if (event.type === "permission.replied") notePermissionAnswered(context, properties);
      if (event.type === "session.idle") await guardStop(context);
    }),
    dispose: link.guard(async () => {
      await Promise.all((await contexts.all()).map((context) => context.send("end"))).finally(() => link.close());
    }),
  };
}

function definitionOf({ description, schema, call }: OwnTool): Fields {
  const execute = (input: unknown, context: Fields) =>
    call(input, textAt(context, "callID"), context.abort instanceof AbortSignal ? context.abort : undefined);
  return { description, args: schema.properties ?? {}, execute };
}

async function takePrompt(context: OpencodeContext, output: HookOutput, endsUnseen: boolean): Promise<void> {
  const message = fieldsAt(output, "message");
  const parts = listAt(output, "parts");
  context.prompt = message;
  // A message with no words of the user's, as the stop guard's is, starts no turn.
  const text = textsIn(parts.filter(({ synthetic }) => !synthetic)).join("\n");
  if (context.speaker.agent_id || text === "") return;

  const { note } = await context.send("prompt", { text, endsUnseen, interrupts: context.running.size === 0 });
  const notes = joined(context.notes.take(), note);
  // Parts are kept in the order of their ids.
  const id = `${String(parts.at(-1)?.id)}h`;
  if (notes && Array.isArray(output.parts)) output.parts.push(textPart(message, id, notes));
}

/** Returns the text of a hold. A reused call still runs: a throw would be an error, and other arguments would be stored. */
async function beforeCall({ send, running }: OpencodeContext, { callID, tool }: Fields, { args }: HookOutput) {
  const reply = await send("before", { call: callID, tool, input: args });
  if (reply.hold) return joined(reply.hold, reply.note);

  running.set(callID, reply);
  return undefined;
}

async function notePermissionAsked({ send, permissions }: OpencodeContext, request: Fields): Promise<void> {
  permissions.set(fieldsAt(request, "tool").callID, { id: request.id });
  await send("permission");
}

function notePermissionAnswered({ permissions }: OpencodeContext, { requestID }: Fields): void {
  const prompt = [...permissions.values()].find(({ id }) => id === requestID);
  if (prompt) prompt.answeredAt = Date.now();
}

async function afterCall(context: OpencodeContext, { callID, tool, args }: Fields, output: HookOutput) {
  const { send, running, notes, permissions } = context;
  const earlier = running.get(callID) ?? {};
  const answeredAt = permissions.get(callID)?.answeredAt;
  running.delete(callID);
  permissions.delete(callID);

  // The result of an MCP tool comes as content blocks, and takes no note.
  const text = textAt(output, "output");
  const blocks = Array.isArray(output.content) ? textsIn(output.content).join("\n") : undefined;
  const metadata = fieldsAt(output, "metadata");
  const result = { status: "completed", output: text ?? blocks, metadata: { exit: metadata.exit } };
  const duration = answeredAt === undefined ? undefined : Date.now() - answeredAt;
  const reply = await send("after", { call: callID, tool, input: args, result, duration });
  const note = joined(notes.take(), earlier.note, reply.note);
  if (text === undefined) return notes.add(note);

  const shown = (bringsInstructions(metadata) ? undefined : (earlier.reuse ?? reply.reuse)) ?? text;
  output.output = note ? `${shown}\n\n${note}` : shown;
  if (note) output.metadata = { ...metadata, holdstrueNoteAt: shown.length };
}

/** Whether the history that is passing is the input of a compaction, which gets no new note or batch. */
function passCompaction(context: OpencodeContext): boolean {
  if (!context.compacting) return false;

  context.compacting = false;
  context.compacted = true;
  return true;
}
