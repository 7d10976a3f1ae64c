import fc from "fast-check";
import { expect, test } from "vitest";
import {
  isSound,
  ONE,
  payloadOf,
  rehash,
  resign,
  signatureOf,
  THREE,
  TWO,
  VECTORS,
  vector,
} from "../../../test/vectors/reference.ts";
import { LIMITS } from "./format.ts";
import { Refusal, readTaskFile, verifyTaskFile } from "./read.ts";
import { interpret } from "./state.ts";
import { writeTaskFile } from "./write.ts";

const TEXT = vector("task");
const sourceOf = (content) => ({ name: "a.tw", bytes: Buffer.from(content) });
const read = (content) => readTaskFile(sourceOf(content));

function edited(edit, text = TEXT) {
  const file = JSON.parse(text);
  edit(file, file.provenance);
  return JSON.stringify(file);
}

function refusalOf(content) {
  try {
    read(content);
  } catch (error) {
    if (error instanceof Refusal) return error.message;
    throw error;
  }
  return "it was accepted";
}

test.each(VECTORS)("the vector %s verifies, is written again byte for byte, and is what the docs say", (name) => {
  const [text, file] = [vector(name), JSON.parse(vector(name))];

  expect(writeTaskFile(read(text))).toBe(text.replace('"format": 1', '"format": 2'));
  expect(isSound(file)).toBe(true);
  expect(payloadOf(file)).toEqual(file.payload);
  expect(JSON.stringify(resign(JSON.parse(text)))).toBe(JSON.stringify(file));
});

test("the fold is the documented one, for any order of the vectors' events", () => {
  const extra = [
    { type: "expired" },
    { type: "started", agents: {}, retry: true },
    { type: "merged", strays: [], displaced: [], isAbandoned: true },
  ];
  for (const name of VECTORS) {
    const file = JSON.parse(vector(name));
    const bodies = file.provenance.map(({ body }) => body);
    const isForest = name === "forest";
    const halts = bodies.flatMap(({ type, failure }) =>
      type === "failed"
        ? [
            { type, failure: { ...failure, halts: "failed" } },
            { type, failure: { ...failure, type: "environment", halts: "waiting", guessed: true } },
            { type: "lapsed", stage: failure.stage, cause: "" },
          ]
        : [],
    );
    const later = bodies.slice(2).filter(({ type }) => type !== "rewound" && !(isForest && type === "approved"));
    const tails = fc.array(fc.constantFrom(...later, ...halts, ...(isForest ? [] : extra)), { maxLength: 8 });

    const agrees = fc.property(fc.integer({ min: 2, max: bodies.length }), tails, (length, tail) => {
      const all = [...bodies.slice(0, length), ...tail];
      const events = all.map((payload, index) => ({ number: index + 1, at: 0, actor: { kind: "runner" }, payload }));
      const expected = payloadOf({ ...file, provenance: all.map((body) => ({ body })) });
      expect(interpret(file["@id"].slice(-8), events).state).toEqual(expected);
    });
    fc.assert(agrees, { seed: 1, numRuns: Number(process.env.FILE_RUNS ?? 40) });
  }
});

test("in format 2 the payload is advice, and the events decide", () => {
  const text = edited((file) => Object.assign(file, { format: 2, payload: { status: "done" } }));
  expect(verifyTaskFile(sourceOf(text))).toMatchObject({ format: 2, state: JSON.parse(TEXT).payload });
});

test("a longer log keeps the line of each earlier event", () => {
  const shorter = edited((file, events) => {
    events.pop();
    file.payload = payloadOf(resign(file));
  });
  const eventLines = (text) => text.match(/\{"number".*\}/g);

  expect(eventLines(writeTaskFile(read(shorter)))).toEqual(eventLines(TEXT).slice(0, -1));
});

test.each([
  ["an event's body is altered", (_, events) => (events[4].body.receipts[0].holds = false), "event 5 was altered"],
  ["an event's time is altered", (_, events) => events[1].at++, "event 2 was altered"],
  ["an event's device is taken out", (_, events) => delete events[6].device, "event 7 was altered"],
  ["an event gets a key", (_, events) => (events[2].note = ""), 'event 3 was altered: unknown key "note"'],
  ["the first event is dropped", (_, events) => events.shift(), "event 1 was dropped"],
  ["events are dropped", (_, events) => events.splice(3, 2), "events 4 to 5 were dropped"],
  ["the last event is dropped", (_, events) => events.pop(), "event 9 was dropped"],
  ["all events are dropped", (_, events) => events.splice(0), "all its events were dropped"],
  ["events are swapped", (_, events) => events.splice(3, 2, events[4], events[3]), "event 4 was reordered"],
  ["an event is repeated", (_, events) => events.splice(3, 0, events[2]), "event 3 is there twice"],
  ["the payload is edited", (file) => (file.payload.status = "done"), 'payload was altered: "status"'],
  ["the payload gets a key", (file) => (file.payload.approved = true), 'payload was altered: "approved"'],
  ["an early signature is removed", (file) => file.signatures.shift(), "signature for event 6 is missing"],
  ["the last signature is removed", (file) => file.signatures.pop(), "signature for event 9 is missing"],
  ["a signature is repeated", (file) => file.signatures.push(file.signatures[0]), "has two signatures"],
  ["the context is edited", (file) => (file["@context"].status = "urn:x"), '"@context" was altered'],
  ["the id is changed", (file) => (file["@id"] = "urn:holdstrue:task:t0000002"), "is not one of t0000002"],
  ["the file gets a key", (file) => (file["@graph"] = []), 'unknown key "@graph"'],
  ["a later version wrote it", (file) => Object.assign(file, { format: 3, more: 1 }), "Upgrade holdstrue"],
  [
    "an event is altered along with its own hashes",
    (file, events) => {
      events[1].body.retry = true;
      rehash({ ...file, provenance: events.slice(0, 2) });
    },
    "event 2 or 3 was altered",
  ],
  [
    "an event is altered along with all later hashes",
    (file, events) => {
      events[6].body.reason = "";
      rehash(file);
    },
    "events 7 to 8 were written anew",
  ],
  [
    "a device's signature is from before its last event",
    (file) => (file.signatures[0] = signatureOf(file, ONE, 5)),
    "signature for event 6 is missing",
  ],
  [
    "the signatures are moved to another task",
    (file) => rehash(Object.assign(file, { "@id": "urn:holdstrue:task:t0000002" })),
    "is not for event 6 of t0000002",
  ],
  [
    "an event that names no device is added",
    (file, events) => events.push({ at: 0, actor: { kind: "runner" }, body: { type: "expired" } }) && rehash(file),
    "signature for event 10, the last, is missing",
  ],
])("a file is refused, naming the place, when %s", (_, edit, place) => {
  expect(refusalOf(edited(edit))).toContain(place);
});

const respelt = (text) => text.slice(0, -1) + String.fromCharCode(text.charCodeAt(text.length - 1) + 1);
const { signature } = JSON.parse(TEXT).signatures[0];

test.each([
  ['"status":', '"status": "done", "st\\u0061tus":', 'line 9: the key "status" is there twice'],
  ['"format": 1', '"__proto__": {}, "format": 1', "__proto__"],
  ['"status":', '"__proto__": {}, "status":', "__proto__"],
  ['"kind":"runner"', '"kind":"runner","__proto__":{}', "__proto__"],
  ["It adds.", "\\ud800", "half of a surrogate pair"],
  ['"exitCode":0', '"exitCode":-0', "the number -0"],
  ['"exitCode":0', '"exitCode":1e-999', "the number 1e-999"],
  ['"time":1200', '"time":1e999', "the number 1e999"],
  ['"time":1200', '"time":1200.00000000000000001', "not one that a double holds"],
  ['"format": 1', '/* */ "format": 1', "line 4: it is not JSON"],
  [signature, respelt(signature), "canonical base64url"],
  [signature, `${signature}==`, "canonical base64url"],
  [TWO.device, respelt(TWO.device), "canonical base64url"],
])("what parsers read in different ways is refused: %s as %s", (old, fresh, cause) => {
  expect(refusalOf(TEXT.replace(old, fresh))).toContain(cause);
});

const created = (edit) => (events) => edit(events[0].body, events[0].body.contract.stages[0]);

test.each([
  ["/base: must be a git id", created((body) => (body.base = "--upload-pack=x"))],
  ["/branch: must be a branch", created((body) => (body.branch = "main"))],
  ["not that of t0000001", created((body) => (body.branch = "holdstrue/other-t0000002"))],
  ["/checks/0/name", created((body) => (body.checks[0].name = "../test"))],
  ["/checks/0/name", created((body) => (body.checks[0].name = "--force"))],
  ['/checks/0: unknown key "run"', created((body) => (body.checks[0].run = "true"))],
  ["/drafts/file", created((body) => (body.drafts = { file: "/home/a/.profile" }))],
  ["/drafts/file", created((body) => (body.drafts = { file: "../plan.yaml" }))],
  ["__proto__", created((body) => (body.constraints = JSON.parse('{"__proto__": 1}')))],
  ["/stages/0/name", created((_, stage) => (stage.name = "../implement"))],
  ["/stages/0/script", created((_, stage) => (stage.script = "-c"))],
  ["/stages/0/exit/0/path", created((_, stage) => (stage.exit = [{ kind: "artifact", path: ".GIT/config" }]))],
  ["event 4 is malformed: /changed/0", (events) => (events[3].body.changed = ["/etc/passwd"])],
  ["/facts/0/evidence/0/path", (events) => (events[3].body.facts[0].evidence[0].path = "a/../../b")],
  ["event 6 cannot be followed", (events) => (events[5].body.milestone.name = "absent")],
  ["upgrade holdstrue", (events) => (events[6].body.type = "invented")],
  ["event 8 rewinds to event 8", (events) => (events[7].body.to = 8)],
  ['event 7 is "created"', (events) => (events[6].body = events[0].body)],
  ['event 1 is "started"', (events) => events.shift()],
])("a log that is well signed is still refused for what it holds: %s", (place, edit) => {
  const text = edited((file, events) => {
    edit(events);
    resign(file);
  });

  expect(refusalOf(text)).toContain(place);
});

test("a report keeps keys of any name, and a device can vouch for events that are not its own", () => {
  const text = edited((file, events) => {
    events[3].body.report.extra = JSON.parse('{"__proto__": {"a": 1}, "toJSON": 2}');
    delete events[8].device;
    resign(file).signatures.push(signatureOf(file, THREE, 9));
  });

  expect(JSON.stringify(read(text).events[3].payload.report.extra)).toBe('{"__proto__":{"a":1},"toJSON":2}');
});

test.each([
  ["larger than the limit", () => Buffer.alloc(LIMITS.bytes + 1)],
  ["nested deeper than the limit", () => "[".repeat(1_000_000)],
  ["more events than the limit", () => edited((file) => (file.provenance = Array(LIMITS.events + 1).fill(0)))],
  ["more signatures than the limit", () => edited((file) => (file.signatures = Array(LIMITS.signatures + 1).fill(0)))],
  ["it is empty", () => ""],
  ["no task file", () => "null"],
  ["cut short", () => TEXT.slice(0, -10)],
])("a file is refused before its events are looked at: %s", (cause, content) => {
  expect(refusalOf(content())).toContain(cause);
});

const reversed = (_, value) =>
  value?.constructor === Object ? Object.fromEntries(Object.entries(value).reverse()) : value;
const escaped = (unit) => `\\u${unit.charCodeAt(0).toString(16).padStart(4, "0")}`;

test.each([
  ["on one line", JSON.stringify(JSON.parse(TEXT))],
  ["with tabs, and its keys in another order", JSON.stringify(JSON.parse(TEXT), reversed, "\t")],
  ["with a BOM and CRLF", `\ufeff${TEXT.replaceAll("\n", "\r\n")}`],
  ["in UTF-16", Buffer.from(`\ufeff${TEXT}`, "utf16le")],
  ["in ASCII", TEXT.replace(/[\u0080-\uffff]/g, escaped)],
  ["with its numbers spelt otherwise", TEXT.replace(":1200", ":1.20E3").replace("0.035", "0.035000000000000003")],
  ["with its signatures in another order", edited((file) => file.signatures.reverse())],
])("a file means the same %s", (_, content) => {
  expect(read(content)).toEqual(read(TEXT));
});

function placesIn(value, path = []) {
  const entries = typeof value === "object" && value !== null ? Object.entries(value) : [];
  return entries.flatMap(([key, inner]) => [[...path, key], ...placesIn(inner, [...path, key])]);
}

test("a mutated file is refused, or means exactly the same", () => {
  const at = (file, path) => path.reduce((value, key) => value[key], file);
  const place = fc.constantFrom(...placesIn(JSON.parse(TEXT)));
  const value = fc.oneof(
    fc.jsonValue({ maxDepth: 1 }),
    place.map((path) => at(JSON.parse(TEXT), path)),
  );
  const changes = {
    replace: (parent, key, fresh) => (parent[key] = fresh),
    remove: (parent, key) => (Array.isArray(parent) ? parent.splice(key, 1) : delete parent[key]),
    add: (parent, key, fresh) =>
      Array.isArray(parent) ? parent.splice(key, 0, fresh) : Reflect.set(parent, `${key}_`, fresh),
    move: (parent, key) =>
      Array.isArray(parent) ? parent.push(...parent.splice(key, 1)) : Reflect.set(parent, key, `${parent[key]}`),
  };
  const ofValues = fc
    .tuple(place, fc.constantFrom(...Object.values(changes)), value)
    .map(([path, change, fresh]) => edited((file) => change(at(file, path.slice(0, -1)), path.at(-1), fresh)));

  const bytes = Buffer.from(TEXT);
  const piece = fc.oneof(fc.constantFrom(...' \r\n",:0-.e\\', "", ".0", '"a":1,'), fc.uint8Array({ maxLength: 2 }));
  const ofBytes = fc
    .tuple(fc.noBias(fc.nat(bytes.length)), fc.nat(2), piece)
    .map(([from, cut, put]) => Buffer.concat([bytes.subarray(0, from), Buffer.from(put), bytes.subarray(from + cut)]));

  const original = verifyTaskFile(sourceOf(TEXT));
  const outcomes = new Set();
  const isHarmless = fc.property(fc.oneof(ofValues, ofBytes), (content) => {
    const refusal = refusalOf(content);
    const isRefused = refusal.startsWith("a.tw is refused");
    outcomes.add(isRefused);
    if (isRefused) return !refusal.includes("\n");

    const { signatures, ...rest } = JSON.parse(content);
    expect(verifyTaskFile(sourceOf(content))).toEqual(original);
    expect({ ...rest, signatures: signatures.sort((one, other) => one.number - other.number) }).toEqual(
      JSON.parse(TEXT),
    );
  });

  fc.assert(isHarmless, { seed: Number(process.env.FILE_SEED ?? 1), numRuns: Number(process.env.FILE_RUNS ?? 300) });
  expect(outcomes.size).toBe(2);
});
