import { randomBytes } from "node:crypto";
import { once } from "node:events";
import { readdirSync } from "node:fs";
import { createServer } from "node:http";
import { join } from "node:path";
import { getRequestListener } from "@hono/node-server";
import { Hono } from "hono";
import { getMimeType } from "hono/utils/mime";
import { packagePath } from "../program.ts";
import { readText } from "../workspace/files.ts";
import type { Worktree } from "../workspace/repository.ts";
import { apiOf } from "./api.ts";
import { backendFor } from "./backend.ts";
import { isSecret, sameOrigin, withToken } from "./guard.ts";

export interface Dashboard {
  /** With the token after its `#`, which a browser sends to no server. */
  readonly url: string;
  /** Leads to `url`, once. A browser is started with this, since any process can read another's arguments. */
  readonly oneTimeUrl: string;
  /** Why the page may only look, if it may. */
  readonly readOnly: string | undefined;
  /** Also interrupts the runs that the page has started. */
  close(): Promise<void>;
}

const newSecret = () => randomBytes(24).toString("base64url");

/** With the port 0, the system picks one. `log` gets what is meant for the terminal. */
export async function serveDashboard(
  worktree: Worktree,
  port: number,
  log: (line: string) => void,
): Promise<Dashboard> {
  const token = newSecret();
  const key = newSecret();
  const folder = packagePath("dist/page");
  const files = new Map(readdirSync(folder).map((name) => [name, readText(join(folder, name))]));

  const backend = backendFor(worktree, log);
  // Every log is read and verified once, before anyone waits for a page.
  backend.board.look(backend.open());

  let isEntered = false;
  const app = new Hono()
    .use(sameOrigin)
    .use("/api/*", withToken(token))
    .route("/api", apiOf(backend))
    .get("/enter/:key", (context) => {
      const mayEnter = !isEntered && isSecret(context.req.param("key"), key);
      isEntered ||= mayEnter;
      return context.redirect(mayEnter ? `/#token=${token}` : "/");
    })
    .get("*", (context) => {
      const asked = context.req.path.slice(1);
      const name = files.has(asked) ? asked : "index.html";
      return context.body(files.get(name) ?? "", 200, { "Content-Type": getMimeType(name) ?? "text/plain" });
    });

  const server = createServer(getRequestListener(app.fetch)).listen(port, "127.0.0.1");
  await once(server, "listening");

  const address = server.address();
  const origin = `http://127.0.0.1:${typeof address === "object" ? address?.port : port}`;
  return {
    url: `${origin}/#token=${token}`,
    oneTimeUrl: `${origin}/enter/${key}`,
    readOnly: backend.readOnly,
    async close() {
      server.close();
      server.closeAllConnections();
      await backend.runs.interrupt();
    },
  };
}
