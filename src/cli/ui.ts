import { once } from "node:events";
import { codeOf } from "../text/errors.ts";
import { plain } from "../text/plain.ts";
import { serveDashboard } from "../web/server.ts";
import { openInBrowser } from "./terminal/browser.ts";
import { interruption, invocation } from "./terminal/invocation.ts";
import { currentWorktree, print } from "./terminal/report.ts";

export interface UiOptions {
  readonly port?: number;
  readonly open: boolean;
  readonly json?: boolean;
}

/** Serves the dashboard until it is interrupted. */
export async function ui({ port = 0, open, json = false }: UiOptions): Promise<void> {
  // A run or a notify command may still print when this command has ended.
  const { stdout, stderr } = invocation();
  const log = (line: string) => stderr.write(`${plain(line, Infinity)}\n`);

  const dashboard = await serveDashboard(currentWorktree(), port, log).catch((cause) => {
    const problem = { EADDRINUSE: "is in use", EACCES: "needs privileges" }[codeOf(cause) ?? ""];
    throw problem ? new Error(`Port ${port} ${problem}. Give another --port, or none.`, { cause }) : cause;
  });

  const signal = interruption();
  const { url, oneTimeUrl, readOnly } = dashboard;
  const rights = readOnly ? `It is read-only. ${readOnly}` : "Whoever has this address can decide your gates.";
  print({ data: { url, readOnly: readOnly !== undefined }, lines: [url, `${rights} Ctrl-C ends it.`] }, json);
  if (open && stdout.isTTY && !readOnly) openInBrowser(oneTimeUrl);

  await once(signal, "abort");
  await dashboard.close();
}
