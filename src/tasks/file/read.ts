/** Verifies a `.tw` file from the outside in: its JSON, its chain, its signatures, its events, and then its state. */
import { hash } from "node:crypto";
import { isDeepStrictEqual } from "node:util";
import * as z from "zod";
import type { Source } from "../../config/cache.ts";
import { isSignedBy } from "../../config/device.ts";
import { deviceSchema, writtenKey } from "../../config/keys.ts";
import { actorSchema } from "../../facts/schema.ts";
import { fit, signature, time } from "../../facts/shapes.ts";
import { hashOf } from "../../store/event-row.ts";
import { plain, quote } from "../../text/plain.ts";
import { canonical, statementOf } from "../chain.ts";
import type { Signature, SignedLog } from "../signed.ts";
import { CONTEXT, FILE_FORMAT, LIMITS, Refusal } from "./format.ts";
import { parseStrictly } from "./json.ts";
import { interpret, type TaskFileState } from "./state.ts";

export { Refusal };

const anyObject = z.custom<object>((value) => typeof value === "object" && value !== null, "must be an object");
const anyList = z.custom<unknown[]>(Array.isArray, "must be a list");
const sha256 = z.string().regex(/^[\da-f]{64}$/, "must be a SHA-256 in hex");

const anyFormat = z.object({ "@id": z.string().startsWith("urn:holdstrue:"), format: z.int() });

const fileSchema = z.strictObject({
  "@context": anyObject,
  "@id": z.string().regex(/^urn:holdstrue:(task:t|forest:f)[\da-z]{7}$/, "must name a task or a forest"),
  format: z.literal([1, FILE_FORMAT]),
  payload: anyObject,
  provenance: anyList,
  signatures: anyList,
});

const entrySchema = z.strictObject({
  number: z.int().min(1),
  at: time,
  actor: z.discriminatedUnion("kind", [...actorSchema.options, z.strictObject({ kind: z.literal("runner") })]),
  body: anyObject,
  device: deviceSchema.optional(),
  payloadHash: sha256,
  previous: z.string().regex(/^([\da-f]{64})?$/, "must be a SHA-256 in hex, or empty"),
  hash: sha256,
});

const signatureSchema = z.strictObject({ device: deviceSchema, number: z.int().min(1), signature });

interface Verified {
  readonly log: SignedLog;
  /** From the events, whatever the file's payload says. */
  readonly state: TaskFileState;
  readonly format: number;
}

type Entry = z.infer<typeof entrySchema>;

/** Throws a `Refusal` unless the file is just what its devices signed. Whether they are trusted is not asked. */
export function readTaskFile(source: Source): SignedLog {
  return verifyTaskFile(source).log;
}

/** As `readTaskFile`, with what the log comes to. */
export function verifyTaskFile({ name, bytes }: Source): Verified {
  try {
    return verify(parseStrictly(bytes));
  } catch (cause) {
    if (!(cause instanceof Refusal)) throw cause;
    throw new Refusal(plain(`${name} is refused: ${cause.message}.`, 1000), { cause });
  }
}

function verify(value: unknown): Verified {
  const file = parseFile(value);
  const id = file["@id"].replace(/^.*:/, "");

  const entries = file.provenance.map((entry, index) => parseEntry(id, entry, index + 1));
  verifyOrder(entries);

  const signatures = file.signatures
    .map((each, index) => parsed(signatureSchema, each, `signature ${index + 1} is malformed`))
    .sort((one, other) => one.number - other.number || (one.device < other.device ? -1 : 1));
  verifySignatures(id, entries, signatures);
  verifyCover(entries, signatures);

  const { events, state } = interpret(
    id,
    entries.map(({ body, payloadHash, previous, ...event }) => ({ ...event, payload: body })),
  );
  // From format 2 on the payload is advice, so that a log may come to fold otherwise.
  if (file.format === 1) verifyState(file.payload, state);
  return { log: { id, events, signatures }, state, format: file.format };
}

function parsed<Type>(schema: z.ZodType<Type>, value: unknown, problem: string): Type {
  const fitted = fit(schema, value);
  if ("flaw" in fitted) throw new Refusal(`${problem}: ${fitted.flaw}`);
  return fitted.value;
}

function parseFile(value: unknown): z.infer<typeof fileSchema> {
  const format = anyFormat.safeParse(value).data?.format;
  if (format === undefined) throw new Refusal('it is no task file, which has the "@id" of a task and a "format"');
  if (format > FILE_FORMAT)
    throw new Refusal(`it has format ${format}, which a newer holdstrue wrote. Upgrade holdstrue`);

  const file = parsed(fileSchema, value, "it is malformed");
  if (!isDeepStrictEqual(file["@context"], CONTEXT)) throw new Refusal('its "@context" was altered');
  if (file.provenance.length === 0) throw new Refusal("all its events were dropped");
  if (file.provenance.length > LIMITS.events)
    throw new Refusal(`it has more events than the limit of ${LIMITS.events}`);
  if (file.signatures.length > LIMITS.signatures)
    throw new Refusal(`it has more signatures than the limit of ${LIMITS.signatures}`);
  return file;
}

/** Each event is first held against its own hashes, so that one that was altered is not taken for one that has moved. */
function parseEntry(id: string, value: unknown, position: number): Entry {
  const entry = parsed(entrySchema, value, `event ${position} was altered`);
  const payload = canonical(entry.body);
  if (hash("sha256", payload) !== entry.payloadHash)
    throw new Refusal(`event ${position} was altered: its body does not have its "payloadHash"`);

  if (hashOf(id, { ...entry, actor: canonical(entry.actor), payload }, entry.previous) !== entry.hash)
    throw new Refusal(`event ${position} was altered, or is not one of ${id}: it does not have its "hash"`);
  return entry;
}

function verifyOrder(entries: readonly Entry[]): void {
  for (const [index, { number, previous }] of entries.entries()) {
    const due = index + 1;
    if (number < due) throw new Refusal(`event ${number} is there twice`);
    if (number > due && entries.some((entry) => entry.number === due))
      throw new Refusal(`event ${due} was reordered: event ${number} stands in its place`);
    if (number > due) throw new Refusal(`${span(due, number - 1)} dropped`);
    if (previous !== (entries[index - 1]?.hash ?? ""))
      throw new Refusal(
        index === 0
          ? "event 1 was altered: it names an event before it"
          : `event ${index} or ${due} was altered: event ${due} follows another event than ${index} now is`,
      );
  }
}

const span = (from: number, to: number) => (from === to ? `event ${from} was` : `events ${from} to ${to} were`);

function verifySignatures(id: string, entries: readonly Entry[], signatures: readonly Signature[]): void {
  let vouched = 0;
  for (const { device, number, signature } of signatures) {
    const entry = entries[number - 1];
    const key = writtenKey(device);
    if (!entry) throw new Refusal(`${span(entries.length + 1, number)} dropped: ${key} signed event ${number}`);

    if (!isSignedBy(device, statementOf(id, entry, device), signature)) {
      const events = vouched < number ? `, or ${span(vouched + 1, number)} written anew` : "";
      throw new Refusal(
        `the signature of ${key} is not for event ${number} of ${id}: it was altered or moved${events}`,
      );
    }
    vouched = number;
  }
}

/** Each device answers for all that is in its name, and some device for the whole. */
function verifyCover(entries: readonly Entry[], signatures: readonly Signature[]): void {
  const signedUpTo = new Map<string, number>();
  for (const { device, number } of signatures) {
    if (signedUpTo.has(device)) throw new Refusal(`${writtenKey(device)} has two signatures`);
    signedUpTo.set(device, number);
  }

  for (const { device, number } of entries.toReversed())
    if (device !== undefined && (signedUpTo.get(device) ?? 0) < number)
      throw new Refusal(`the signature for event ${number} is missing: ${writtenKey(device)} wrote that event`);
  if (signatures.at(-1)?.number !== entries.length)
    throw new Refusal(`the signature for event ${entries.length}, the last, is missing`);
}

function verifyState(claimed: object, state: TaskFileState): void {
  const said = new Map(Object.entries(claimed));
  const folded = new Map(Object.entries(state));
  const key = [...folded.keys(), ...said.keys()].find((each) => !isDeepStrictEqual(said.get(each), folded.get(each)));
  if (key !== undefined) throw new Refusal(`its payload was altered: ${quote(key)} is not what its events come to`);
}
