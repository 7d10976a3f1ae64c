/** The secrets that this machine knows by value: those of the environment, and of `.env` files that git does not track. */
import { readdirSync } from "node:fs";
import { dirname, join } from "node:path";
import { parseEnv } from "node:util";
import { decode } from "../../text/decode.ts";
import { orUndefined } from "../../text/errors.ts";
import { type SecretValue, secretValues } from "../../text/secret-values.ts";
import { askGit } from "../../workspace/git.ts";
import { MB, readFileUpTo } from "../../workspace/read.ts";
import { findWorktree, mainCheckout, type Worktree } from "../../workspace/repository.ts";

const ENV_FILE = /(^|\/)(\.env([._-][^/]*)?|[^/]+\.env|\.envrc|\.dev\.vars)$/;
const EXAMPLE = /[._-](example|sample|template|dist|defaults)\b[^/]*$/;

export const holdsVariables = (path: string) => ENV_FILE.test(path) && !EXAMPLE.test(path);

/** The secrets among the variables that a text assigns. */
export function secretsAssignedIn(text: string): SecretValue[] {
  return secretValues(Object.fromEntries(Object.entries(parseEnv(text))));
}

/** Those of the environment, and of the files in these checkouts. */
export function knownSecrets(roots: readonly string[]): SecretValue[] {
  const ofFiles = [...new Set(roots)].flatMap((root) => envFilesIn(root).flatMap(secretsInFile));
  return [...secretValues(process.env), ...ofFiles].sort((one, other) => other.value.length - one.value.length);
}

/** A worktree, and the repository's first checkout. */
export const checkoutsOf = (worktree: Worktree) => [worktree.root, mainCheckout(worktree)];

/** The checkouts of the repository that has this store: the first, and the one that the command was typed in. */
export function checkoutsAround(store: string): string[] {
  const commonDir = dirname(store);
  const found = [commonDir, orUndefined(() => process.cwd()) ?? commonDir].map(findWorktree);
  return found.flatMap((worktree) => (worktree?.commonDir === commonDir ? checkoutsOf(worktree) : []));
}

/** What the example beside it has too is no secret. */
function secretsInFile(path: string): SecretValue[] {
  const read = (file: string) => orUndefined(() => decode(readFileUpTo(file, file, MB))) ?? "";
  const examples = [".env.example", ".env.sample"].map((name) => read(join(dirname(path), name))).join("\n");
  const shown = new Set(secretsAssignedIn(examples).map(({ value }) => value));
  return secretsAssignedIn(read(path)).filter(({ value }) => !shown.has(value));
}

/** Git has to walk the whole tree, so a listing is used for a while. The files are read anew each time. */
const LISTING_MS = 30_000;
const listings = new Map<string, { readonly at: number; readonly paths: string[] }>();

/** Call it when a command has run in this checkout, which may have made a file. */
export function forgetListing(root: string): void {
  listings.delete(root);
}

function envFilesIn(root: string): string[] {
  for (const [each, { at }] of listings) if (Date.now() - at > LISTING_MS) listings.delete(each);
  const listing = listings.get(root) ?? { at: Date.now(), paths: listEnvFiles(root) };
  listings.set(root, listing);
  return listing.paths;
}

/** Of a folder that has nothing tracked, such as `node_modules`, only the top is looked at. */
function listEnvFiles(root: string): string[] {
  const namesIn = (folder: string) => orUndefined(() => readdirSync(join(root, folder))) ?? [];
  const untracked = askGit(root, ["ls-files", "-z", "--others", "--directory"])?.split("\0") ?? namesIn("");
  return untracked
    .flatMap((path) => (path.endsWith("/") ? namesIn(path).map((name) => path + name) : path))
    .filter(holdsVariables)
    .map((path) => join(root, path));
}
