import type { Fields } from "../payload.ts";

/** The part of pi's extension API that we use. Events are parsed as any host's payloads are. */
export interface Pi {
  on(event: string, handler: (event: Fields, context: PiContext) => unknown): void;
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
  readonly ui: { notify(text: string, level: "info" | "warning"): void };
  readonly model: { readonly api: string } | undefined;
  readonly sessionManager: { getSessionId(): string; getBranch(): readonly Fields[] };
}

export function textBlocks(...texts: readonly (string | undefined)[]): Fields[] {
  return texts.flatMap((text) => (text ? [{ type: "text", text }] : []));
}
