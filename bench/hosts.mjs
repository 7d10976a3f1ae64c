// Starts the benchmark on the real hosts, with an empty environment and no network but loopback.
// Usage: node bench/hosts.mjs [CALLS [HOST]]
import { spawnSync } from "node:child_process";
import { existsSync } from "node:fs";
import { fileURLToPath } from "node:url";
import { installContextMode } from "./context-mode.mjs";

const pathOf = (relative) => fileURLToPath(new URL(relative, import.meta.url));
/** context-mode needs Node 22 or later, so every arm runs on the one that the host tests install. */
const NODE = pathOf(`../test/hosts/node_modules/.node24/node_modules/node-linux-${process.arch}/bin/node`);

export function benchHosts(args = []) {
  if (!existsSync(NODE)) throw new Error("The hosts are not installed. Run `npm run test:hosts` once.");
  installContextMode(NODE);

  const namespaces = process.getuid() === 0 ? ["--net"] : ["--net", "--map-root-user"];
  const inside = ["sh", "-c", 'ip link set lo up && exec "$@"', "sh", NODE, pathOf("host-arms.mjs"), ...args];
  const env = { PATH: "/usr/bin:/bin:/usr/sbin:/sbin" };
  if (spawnSync("unshare", [...namespaces, ...inside], { env, stdio: "inherit" }).status !== 0) process.exitCode = 1;
}

if (process.argv[1] === fileURLToPath(import.meta.url)) benchHosts(process.argv.slice(2));
