/** Records of facts under one device's signature: a line that signs, and then a line for each record. */
import { hash } from "node:crypto";
import * as z from "zod";
import { isSignedBy, type Signer } from "../config/device.ts";
import { deviceSchema } from "../config/keys.ts";
import { orUndefined } from "../text/errors.ts";
import { factId, factSchema, linkSchema, validationSchema } from "./schema.ts";
import { fit, signature } from "./shapes.ts";

const FORMAT = 1;
export const MAX_BATCH_BYTES = 64 * 1024 * 1024;

const headSchema = z.strictObject({ format: z.literal(FORMAT), device: deviceSchema, signature });
const laterHead = z.object({ format: z.int().gt(FORMAT) });

export const entrySchema = z.discriminatedUnion("type", [
  z.strictObject({ type: z.literal("fact"), fact: factSchema }),
  z.strictObject({ type: z.literal("link"), link: linkSchema }),
  z.strictObject({ type: z.literal("validation"), of: factId, validation: validationSchema }),
]);

export type BatchEntry = z.infer<typeof entrySchema>;

/** Why a device's word is not taken, if it is not. */
export type Doubter = (device: string) => string | undefined;

/** Its keys are in the order of RFC 8785. Its `type` keeps it from passing for a log's head. */
function statementOf(device: string, body: string | Buffer): string {
  return JSON.stringify({ device, format: FORMAT, hash: hash("sha256", body), type: "holdstrue-facts" });
}

export function writeBatch(entries: readonly BatchEntry[], signer: Signer): Buffer {
  const { device } = signer;
  const body = entries.map((entry) => `${JSON.stringify(entry)}\n`).join("");
  const head = { format: FORMAT, device, signature: signer.sign(statementOf(device, body)) };
  return Buffer.from(`${JSON.stringify(head)}\n${body}`);
}

/** Throws one line unless all of it is sound and its signer is not doubted. */
export function readBatch(bytes: Buffer, doubt: Doubter): BatchEntry[] {
  if (bytes.length > MAX_BATCH_BYTES) throw refusal(`it is larger than ${MAX_BATCH_BYTES / 2 ** 20} MiB`);

  const start = bytes.indexOf("\n") + 1;
  const first = bytes.toString("utf8", 0, start);
  const body = bytes.subarray(start);
  if (laterHead.safeParse(orUndefined(() => JSON.parse(first))).success)
    throw refusal("a newer holdstrue wrote it. Upgrade holdstrue");

  const { device, signature } = parseLine(headSchema, first, 1);
  if (!isSignedBy(device, statementOf(device, body), signature)) throw refusal("it was altered after it was signed");

  const doubted = doubt(device);
  if (doubted !== undefined) throw new Error(doubted);

  const lines = body.toString().trimEnd().split("\n");
  return lines.map((line, index) => parseLine(entrySchema, line, index + 2));
}

function parseLine<Type>(schema: z.ZodType<Type>, line: string, number: number): Type {
  const value: unknown = orUndefined(() => JSON.parse(line));
  const fitted = value === undefined ? { flaw: "it is not JSON" } : fit(schema, value);
  if ("flaw" in fitted) throw refusal(`line ${number}: ${fitted.flaw}`);
  return fitted.value;
}

const refusal = (cause: string) => new Error(`A batch of facts is refused: ${cause}.`);
