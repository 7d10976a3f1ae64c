// The bundles that use Temporal's SDK, which is the user's to install and is not part of them.

// Each is a function of a `require` that finds the SDK. What only the worker's package depends on is found from there.
const banner = `module.exports=function(find){var module={};
var require=Object.assign((name)=>name==="@temporalio/activity"?find("node:module").createRequire(find.resolve("@temporalio/worker"))(name):find(name),{resolve:find.resolve});`;

export async function compileTemporal({ bundle, write }) {
  const from = (name) => ({ entryPoints: [`src/cluster/temporal/${name}.ts`], external: ["@temporalio/*"] });
  const wrapped = { format: "cjs", banner: { js: banner }, footer: { js: "return module.exports}" } };
  for (const name of ["client", "worker"])
    write(`temporal-${name}.cjs`, await bundle(name, { ...from(name), ...wrapped }));
  write("temporal-workflows.cjs", await bundle("workflows", { ...from("workflows"), format: "cjs" }));
}
