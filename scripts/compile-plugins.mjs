// Builds what runs inside pi and OpenCode: for each, the plugin that `init` loads and the one that a driver does.
export async function compilePlugins({ bundle, write }) {
  for (const host of ["pi", "opencode"]) {
    const entry = (name) => ({ entryPoints: [`src/hosts/${host}/${name}.ts`] });
    write(`${host}.cjs`, await bundle(host, { ...entry("plugin"), format: "cjs" }));
    write(`${host}-run.js`, await bundle(host, { ...entry("run-plugin"), format: "esm" }));
  }
}
