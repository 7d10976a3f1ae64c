/** The key with which this device signs what it adds to a log. */
import { createPrivateKey, createPublicKey, generateKeyPairSync, type KeyObject, sign, verify } from "node:crypto";
import { existsSync, linkSync, mkdirSync, readFileSync, rmSync, writeFileSync } from "node:fs";
import { dirname, join } from "node:path";
import { orUndefined } from "../text/errors.ts";
import { userFolder } from "../workspace/home.ts";

/** A device is its public Ed25519 key. Keys and signatures are in base64url. */
export interface Signer {
  readonly device: string;
  sign(text: string): string;
}

export const keyPath = (home: string) => join(userFolder(home), "device-key.pem");

/** The key is made at its first use. Undefined where that cannot be done, as in a sandbox. */
export function signerAt(home: string): Signer | undefined {
  const path = keyPath(home);
  if (!existsSync(path)) orUndefined(() => createKey(path));

  const pem = orUndefined(() => readFileSync(path));
  if (!pem) return undefined;

  const key = orUndefined(() => createPrivateKey(pem));
  if (key?.asymmetricKeyType !== "ed25519")
    throw new Error(`${path} is no Ed25519 key. Restore it, or move it away to get a new one.`);
  return { device: deviceOf(key), sign: (text) => sign(null, Buffer.from(text), key).toString("base64url") };
}

/** It appears whole, and of two processes only the first makes it. */
function createKey(path: string): void {
  const temporary = `${path}.${process.pid}`;
  const pem = generateKeyPairSync("ed25519").privateKey.export({ type: "pkcs8", format: "pem" });
  mkdirSync(dirname(path), { recursive: true, mode: 0o700 });
  try {
    writeFileSync(temporary, pem, { mode: 0o600, flush: true });
    linkSync(temporary, path);
  } finally {
    rmSync(temporary, { force: true });
  }
}

function deviceOf(key: KeyObject): string {
  return createPublicKey(key).export({ format: "jwk" }).x ?? "";
}

export function isSignedBy(device: string, text: string, signature: string): boolean {
  const key = orUndefined(() => createPublicKey({ key: { kty: "OKP", crv: "Ed25519", x: device }, format: "jwk" }));
  return key !== undefined && verify(null, Buffer.from(text), key, Buffer.from(signature, "base64url"));
}
