/** A short secret can be guessed from a plain digest. These are keyed by a file that lies outside every repository. */
import { mkdirSync, writeFileSync } from "node:fs";
import { dirname, join } from "node:path";
import { oneWayDigest } from "../../basis/digest.ts";
import { orUndefined } from "../../text/errors.ts";
import { readText } from "../../workspace/files.ts";
import { userFolder } from "../../workspace/home.ts";

/** Where the key can be neither read nor made, as in a sandbox, the digests are plain. */
export function keyedDigest(home: string): (text: string) => string {
  const file = join(userFolder(home), "receipts.key");
  const read = () => orUndefined(() => readText(file));
  const make = () => {
    mkdirSync(dirname(file), { recursive: true, mode: 0o700 });
    writeFileSync(file, crypto.randomUUID(), { flag: "wx", mode: 0o600 });
  };

  if (read() === undefined) orUndefined(make);
  const key = read() ?? "";
  return (text) => oneWayDigest(key + text);
}
