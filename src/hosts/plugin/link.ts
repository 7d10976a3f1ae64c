import { isSwitchedOff } from "../../config/policy.ts";
import { messageOf } from "../../text/errors.ts";
import { readBatch } from "../batch.ts";
import { type Fields, isFields, parseJson, textAt, textsIn } from "../payload.ts";
import { HOOKS_VARIABLE, standsAside } from "../settings/hook-command.ts";
import { AlertWatch } from "./alerts.ts";
import { joined, type PluginEvent, type Reply, type Speaker } from "./protocol.ts";
import { ServerProcess, type ServerProgram } from "./server.ts";

export interface LinkOptions extends ServerProgram {
  /** Whether `holdstrue run` loaded the plugin. There is then no stop guard, unless it is `guarded`. */
  readonly driven?: boolean;
  readonly guarded?: boolean;
  /** Whether the agent gets none of our tools. It then has no way to fetch a result, so it keeps them all. */
  readonly isolated?: boolean;
}

/** One of the server's listed tools, under the name that the model knows. */
export interface OwnTool {
  readonly name: string;
  readonly description: string;
  readonly schema: Fields;
  /** Throws, in words for the model. */
  call(input: unknown, id: string | undefined, signal: AbortSignal | undefined): Promise<string>;
}

/** The server's tools, under its own names. The build fills this in. */
declare const SERVER_TOOLS: readonly Omit<OwnTool, "call">[];

const HOUR_MS = 3_600_000;
const USUAL_MS = 5000;
/** Each is well above the time that the server gives itself. */
const TIMEOUTS: Partial<Record<PluginEvent, number>> = { start: 15_000, prompt: 15_000, alert: 15_000, stop: HOUR_MS };
/** A server that keeps failing is left alone for a while, so that not every call waits for it. */
const MAX_FAILURES = 3;
const PAUSE_MS = 60_000;

export function isIdle({ driven }: LinkOptions): boolean {
  return isSwitchedOff(process.env) || (standsAside(process.env) && !driven);
}

/** Shows the person a text, by the host's own means. */
export type Tell = (text: string, level: "info" | "warning") => unknown;

/** A plugin's way to the ledger. It starts the server again when that dies, and owns up to the events in between. */
export class LedgerLink {
  readonly #host: string;
  readonly #cwd: string;
  readonly #options: LinkOptions;
  readonly #tell: Tell;
  /** By session, why an event of it may have been lost, until the server has heard so. */
  readonly #gaps = new Map<string, string | undefined>();
  readonly #alerts = new AlertWatch();
  #server: ServerProcess | undefined;
  #failures = 0;
  #pausedUntil = 0;
  #told = false;

  constructor(host: string, cwd: string, options: LinkOptions, tell: Tell) {
    this.#host = host;
    this.#cwd = cwd;
    this.#options = options;
    this.#tell = tell;
  }

  /** Passes on what the person is to be told. Never rejects. With no answer the reply is empty, which allows all. */
  async send(event: PluginEvent, speaker: Speaker, fields: Fields = {}): Promise<Reply> {
    const session = speaker.session_id;
    if (!this.#gaps.has(session)) this.#gaps.set(session, undefined);

    try {
      const server = this.#connect();
      const hook = (payload: Fields, timeout: number) =>
        server.request("tools/call", { name: "hook", arguments: { host: this.#host, payload } }, timeout);

      const cause = this.#gaps.get(session);
      this.#gaps.set(session, undefined);
      const [, result] = await Promise.all([
        cause && hook({ ...speaker, event: "lost", cause }, USUAL_MS),
        hook({ ...speaker, ...fields, event }, TIMEOUTS[event] ?? USUAL_MS),
      ]);
      this.#failures = 0;
      this.#told = false;
      const reply = readReply(parseJson(textsIn(result.content).join("")));
      if (reply.tell) await this.#show(reply.tell, event === "stop" ? "info" : "warning");
      return this.#options.isolated ? { ...reply, collected: undefined } : reply;
    } catch (error) {
      this.fault(error);
      return {};
    }
  }

  /** As `send`, and from then on shows the person a late failure. `wake` starts a turn with a text, if the config asks for that. */
  async stop(speaker: Speaker, fields: Fields, wake: (text: string) => unknown): Promise<Reply> {
    const onAlert = this.guard(async () => {
      const alert = await this.send("alert", speaker);
      if (alert.wake) await wake(joined(alert.wake, (await this.send("prompt", speaker)).note));
    });

    const reply = await this.send("stop", speaker, fields);
    if (reply.watch) this.#alerts.watch(speaker.session_id, reply.watch, onAlert);
    return reply;
  }

  /** Wraps a handler of the host's so that a fault in it is ours alone. */
  guard<Args extends unknown[], Result>(handler: (...args: Args) => Result | Promise<Result>) {
    return async (...args: Args): Promise<Result | undefined> => {
      try {
        return await handler(...args);
      } catch (error) {
        this.fault(error);
        return undefined;
      }
    };
  }

  /** Notes that events may have been lost. The user hears of it once for each outage. Never throws. */
  fault(error: unknown): void {
    const cause = messageOf(error);
    for (const [session, earlier] of this.#gaps) this.#gaps.set(session, earlier ?? cause);
    if (this.#told) return;

    this.#told = true;
    void this.#show(
      `[holdstrue] The ledger was off: ${cause}. Calls went unchecked. See \`holdstrue doctor\`.`,
      "warning",
    );
  }

  /** The same whether or not the server starts, as other tools would cost a resumed session its thinking and its cache. */
  tools(): OwnTool[] {
    if (this.#options.isolated) return [];

    return SERVER_TOOLS.map((tool) => ({
      ...tool,
      name: `holdstrue_${tool.name}`,
      call: async (input, callId, signal) => {
        const params = { name: tool.name, arguments: input, _meta: { callId } };
        const result = await this.#connect().request("tools/call", params, HOUR_MS, signal);
        const text = textsIn(result.content).join("\n");
        if (result.isError) throw new Error(text);
        return text;
      },
    }));
  }

  close(): void {
    this.#alerts.close();
    this.#server?.close();
    this.#server = undefined;
  }

  async #show(...told: Parameters<Tell>): Promise<void> {
    try {
      await this.#tell(...told);
    } catch {
      // The host may be shutting down.
    }
  }

  #connect(): ServerProcess {
    const failure = this.#server?.failure;
    if (failure) {
      this.#server = undefined;
      this.fault(failure);
      if (++this.#failures >= MAX_FAILURES) this.#pausedUntil = Date.now() + PAUSE_MS;
    }
    if (Date.now() < this.#pausedUntil) throw new Error("its server keeps failing");

    const env = { ...process.env, HOLDSTRUE_COLLECTS: "1", [HOOKS_VARIABLE]: "own" };
    this.#server ??= new ServerProcess(this.#options, this.#cwd, env);
    return this.#server;
  }
}

function readReply(value: unknown): Reply {
  if (!isFields(value)) return {};

  const text = (key: keyof Reply) => textAt(value, key) || undefined;
  return {
    reuse: text("reuse"),
    hold: text("hold"),
    note: text("note"),
    view: text("view"),
    sendBack: text("sendBack"),
    tell: text("tell"),
    watch: text("watch"),
    wake: text("wake"),
    collected: readBatch(value.collected),
  };
}
