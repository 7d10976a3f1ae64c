import { join } from "node:path";

export function homeFolder(): string {
  return process.env.HOME || require("node:os").homedir();
}

/** Has keys and what a person has trusted. It is outside the repository, where an agent in a sandbox cannot write. */
export function userFolder(home: string): string {
  return join(process.env.XDG_CONFIG_HOME || join(home, ".config"), "holdstrue");
}
