import type { Check } from "../../config/config.ts";
import { filesOnDisk } from "../../tree/content.ts";
import type { Repo } from "../../tree/repo.ts";
import { filesBehind } from "../project/behind.ts";

/** The scripts and configs that a check rests on besides its inputs. With no inputs, it rests on every file anyway. */
export function besidesInputs({ worktree }: Repo, check: Check): string[] {
  return check.inputs.length > 0 ? filesBehind(check, filesOnDisk(worktree.root)) : [];
}
