import type { Fields } from "../payload.ts";

/** The part of pi's extension API that we use. Events are parsed as any host's payloads are. */
export interface Pi {
  on(event: string, handler: (event: Fields, context: PiContext) => unknown): void;
  sendMessage(message: Fields, options: { readonly triggerTurn: boolean }): void;
  registerTool(tool: {
    readonly name: string;
    readonly label: string;
    readonly description: string;
    readonly parameters: Fields;
    execute(id: string, input: unknown, signal: AbortSignal | undefined): Promise<Fields>;
  }): void;
}

export interface PiContext {
  readonly cwd: string;
  readonly hasUI: boolean;
  readonly ui: {
    notify(text: string, level: "info" | "warning"): void;
    setStatus(key: string, text: string | undefined): void;
  };
  readonly model: Fields | undefined;
  readonly modelRegistry: { isUsingOAuth(model: Fields): boolean };
  readonly sessionManager: PiSession;
}

/**
 * pi's types give an extension only the methods that read. The events whose answers it stores all come after a reply,
 * and so too late for what must be stored before a request. We use the other two only where they exist.
 */
export interface PiSession {
  getSessionId(): string;
  getBranch(): readonly Fields[];
  buildSessionProjection(): Fields;
  appendContextEdit?(entry: string, replacement: { content: unknown }): unknown;
  appendCustomMessageEntry?(customType: string, content: string, display: boolean): unknown;
}

export function textBlocks(...texts: readonly (string | undefined)[]): Fields[] {
  return texts.flatMap((text) => (text ? [{ type: "text", text }] : []));
}
