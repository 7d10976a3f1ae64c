import { keyPath, signerAt } from "../../config/device.ts";
import { decideOn, deviceIn, type Key, keyListPath, listedKeys, writtenKey } from "../../config/keys.ts";
import { assertPerson, isAgentsShell } from "../../hosts/caller.ts";
import { plain, quote } from "../../text/plain.ts";
import { homeFolder } from "../../workspace/home.ts";
import type { Report } from "../terminal/report.ts";

const MAX_NAME = 60;

export function keyData({ device, trust, name, isOwn }: Key): object {
  return { key: writtenKey(device), name: name ?? null, trust, own: isOwn };
}

export function describeKey({ device, trust, name, isOwn }: Key): string {
  const notes = [...(name === undefined ? [] : [name]), ...(isOwn ? ["this device"] : [])];
  return `${writtenKey(device)}  ${trust === "unknown" ? "not trusted" : trust}${notes.length > 0 ? ` (${notes.join(", ")})` : ""}`;
}

export function show(): Report {
  const home = homeFolder();
  const path = keyPath(home);
  const list = keyListPath(home);
  const device = signerAt(home)?.device;
  if (device === undefined)
    throw new Error(`${path} can be neither read nor made. Check its owner and mode, and those of its folder.`);

  const keys = listedKeys(home);
  return {
    data: { key: writtenKey(device), path, list, keys: keys.map(keyData) },
    lines: [
      `This device: ${writtenKey(device)}`,
      `Its private key is in ${path}.`,
      ...(keys.length > 0
        ? [`In ${list}:`, ...keys.map((key) => `  ${describeKey(key)}`)]
        : ["No other key is trusted. `holdstrue key trust KEY` adds one."]),
    ],
  };
}

export function trust(written: string, options: { name?: string }): Report {
  assertPersonAsks("trust a key");
  const device = deviceIn(written);
  if (device === undefined)
    throw new Error(`${quote(written)} is no key. Give it as \`holdstrue key show\` prints it on that device.`);

  const name = options.name?.trim();
  if (name !== undefined && (!/^[^-]/.test(name) || plain(name, MAX_NAME) !== name || deviceIn(name)))
    throw new Error(`${quote(name)} cannot name a key. Use a word or two, such as "laptop".`);
  return decide(device, "trusted", name);
}

export function revoke(written: string): Report {
  assertPersonAsks("revoke a key");
  const named = listedKeys(homeFolder()).filter(({ name }) => name === written.trim());
  const device = deviceIn(written) ?? (named.find((key) => key.trust === "trusted") ?? named[0])?.device;
  if (device === undefined)
    throw new Error(`${quote(written)} is neither a key nor the name of one. \`holdstrue key show\` lists them.`);
  return decide(device, "revoked");
}

function decide(device: string, trust: "trusted" | "revoked", name?: string): Report {
  const key = decideOn(homeFolder(), device, trust, name);
  return { data: keyData(key), lines: [describeKey(key)] };
}

/** With no repository there is no ledger to ask, so the environment decides. */
function assertPersonAsks(what: string): void {
  if (isAgentsShell()) assertPerson({ kind: "unidentified" }, what);
}
