import { serve } from "../mcp/server.ts";
import { homeFolder } from "../workspace/home.ts";

/** The whole of `holdstrue mcp`. It is a bundle of its own, since no other command needs the SDK. */
export function runMcp(): void {
  serve(homeFolder());
}
