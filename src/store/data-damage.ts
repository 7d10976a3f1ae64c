import { damageIn } from "./backups.ts";
import { openDataDatabase } from "./data-database.ts";
import { damageFrom } from "./trouble.ts";

/** What is wrong with the tasks and facts, if anything is. It reads all of them. */
export function damageInData(store: string): string | undefined {
  return damageFrom(() => damageIn(openDataDatabase(store), store));
}
