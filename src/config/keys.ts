/** The devices whose signatures a person takes. */
import { appendFileSync, existsSync, mkdirSync, readFileSync } from "node:fs";
import { dirname, join } from "node:path";
import * as z from "zod";
import { decode } from "../text/decode.ts";
import { orUndefined } from "../text/errors.ts";
import { quote } from "../text/plain.ts";
import { userFolder } from "../workspace/home.ts";
import { keyPath, signerAt } from "./device.ts";

const FORMAT = 1;
const PREFIX = "ed25519:";

/** The last character has two bits to spare. Unless they must be zero, a revoked key has three more spellings. */
export const deviceSchema = z.string().regex(/^[\w-]{42}[AEIMQUYcgkosw048]$/, "must be a key in canonical base64url");

const decisionSchema = z.object({
  version: z.literal(FORMAT),
  device: deviceSchema,
  trust: z.enum(["trusted", "revoked"]),
  name: z.string().optional(),
});
const laterDecision = z.object({ version: z.int().gt(FORMAT) });

export interface Key {
  readonly device: string;
  readonly trust: "trusted" | "revoked" | "unknown";
  readonly name?: string;
  /** Whether it is this device's. */
  readonly isOwn: boolean;
}

/** One decision a line, and the last on a key counts. Lines are only added, so two commands at once lose nothing. */
export const keyListPath = (home: string) => join(userFolder(home), "keys.jsonl");

/** A bare key can begin with "-", and pass for a flag. */
export const writtenKey = (device: string) => PREFIX + device;

/** Undefined if it is no key. The prefix may be left out. */
export function deviceIn(written: string): string | undefined {
  return deviceSchema.safeParse(written.trim().replace(new RegExp(`^${PREFIX}`, "i"), "")).data;
}

/** Throws if the list is damaged, since a revocation could be what is lost. */
export function listedKeys(home: string): Key[] {
  const path = keyListPath(home);
  const lines = existsSync(path) ? decode(readFileSync(path)).split("\n") : [];
  const own = ownDevice(home);
  const keys = new Map<string, Key>();
  for (const [index, line] of lines.entries()) {
    if (line.trim() === "") continue;

    const value: unknown = orUndefined(() => JSON.parse(line));
    if (laterDecision.safeParse(value).success) throw new Error(`A newer holdstrue wrote ${path}. Upgrade holdstrue.`);

    const decision = decisionSchema.safeParse(value).data;
    if (!decision) throw new Error(`${path}:${index + 1}: this line is damaged. Mend it, or take it out.`);

    const { device, trust, name } = decision;
    keys.set(device, { device, trust, name, isOwn: device === own });
  }
  return [...keys.values()];
}

/** Asking makes no key. */
const ownDevice = (home: string) => (existsSync(keyPath(home)) ? signerAt(home)?.device : undefined);

/** How each device stands here. This device's own key is trusted unless it is revoked. */
export function keysOf(devices: readonly string[], home: string): Key[] {
  const listed = listedKeys(home);
  const own = ownDevice(home);
  return devices.map((device) => {
    const isOwn = device === own;
    return listed.find((key) => key.device === device) ?? { device, isOwn, trust: isOwn ? "trusted" : "unknown" };
  });
}

/** In one line, why what these devices signed is not taken, if it is not. */
export function doubtAbout(devices: readonly string[], home: string): string | undefined {
  const keys = keysOf(devices, home);
  const revoked = keys.find(({ trust }) => trust === "revoked");
  if (revoked)
    return `It is signed by ${writtenKey(revoked.device)}${revoked.name ? ` (${quote(revoked.name)})` : ""}, a key that is revoked here.`;

  const unknown = keys.find(({ trust }) => trust === "unknown");
  return (
    unknown &&
    `It is signed by a key that is not trusted here. If \`holdstrue key show\` on the other device prints it, run \`holdstrue key trust ${writtenKey(unknown.device)}\`.`
  );
}

/** A key keeps its name unless it is given another. Nothing is added to a damaged list. */
export function decideOn(home: string, device: string, trust: "trusted" | "revoked", given?: string): Key {
  const listed = listedKeys(home);
  const name = given ?? listed.find((key) => key.device === device)?.name;
  const namesake = listed.find((key) => key.trust === "trusted" && key.name === name && key.device !== device);
  if (trust === "trusted" && name !== undefined && namesake)
    throw new Error(
      `${quote(name)} is the name of ${writtenKey(namesake.device)}. Give another with --name, or revoke that key.`,
    );

  const key = { device, trust, name };
  const path = keyListPath(home);
  mkdirSync(dirname(path), { recursive: true, mode: 0o700 });
  // An editor may have left the last line open.
  const gap = listed.length > 0 && readFileSync(path).at(-1) !== 0x0a ? "\n" : "";
  appendFileSync(path, `${gap}${JSON.stringify({ version: FORMAT, ...key })}\n`, { mode: 0o600, flush: true });
  return { ...key, isOwn: device === ownDevice(home) };
}
