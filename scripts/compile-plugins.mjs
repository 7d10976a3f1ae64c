// Builds what runs inside pi and OpenCode: for each, the plugin that `init` loads and the one that a driver does.
// And the mod that runs inside Claude Code, and the hooks by which two drivers judge a call of a project's tool.
import { createRequire } from "node:module";

export async function compilePlugins({ bundle, write }) {
  const define = { SERVER_TOOLS: JSON.stringify(await serverTools(bundle)) };
  for (const host of ["pi", "opencode"]) {
    const entry = (name) => ({ entryPoints: [`src/hosts/${host}/${name}.ts`], define });
    write(`${host}.cjs`, await bundle(host, { ...entry("plugin"), format: "cjs" }));
    write(`${host}-run.js`, await bundle(host, { ...entry("run-plugin"), format: "esm" }));
  }

  for (const host of ["claude", "gemini"])
    write(`${host}-run.js`, await bundle(host, { entryPoints: [`src/hosts/${host}/run-hook.ts`], format: "esm" }));

  const mod = { entryPoints: ["src/hosts/claude/mod/register.ts"], format: "esm", platform: "neutral" };
  write("claude-mod.js", await bundle("claude-mod", mod));
}

/** The tools that the server offers to a plugin. */
async function serverTools(bundle) {
  const define = { "process.env.HOLDSTRUE_COLLECTS": '"1"' };
  const code = await bundle("tools", { entryPoints: ["src/mcp/tools.ts"], format: "cjs", define });
  const loaded = {};
  new Function("module", "require", "__dirname", code)(loaded, createRequire(import.meta.url), "");

  const tools = [];
  const registerTool = (name, { description, inputSchema }) =>
    tools.push({ name, description, schema: inputSchema["~standard"].jsonSchema.input({ target: "draft-2020-12" }) });
  loaded.exports.addTools({ registerTool }, () => undefined);
  return tools;
}
