/** A second implementation of docs/internals/task-file.md, which imports nothing of holdstrue's. */
import { createHash, createPrivateKey, createPublicKey, sign, verify } from "node:crypto";
import { readFileSync } from "node:fs";
import canonicalize from "canonicalize";

export const VECTORS = ["task", "feature", "build", "merge", "forest"];
export const vector = (name) => readFileSync(`${import.meta.dirname}/${name}.tw`, "utf8");

const sha256 = (value) => createHash("sha256").update(canonicalize(value)).digest("hex");
const idOf = (file) => file["@id"].split(":").at(-1);
const statement = (task, { number, hash }, device) =>
  canonicalize({ device, hash, number, task, type: "holdstrue-head" });
const hashOf = (task, { actor, at, device, number, payloadHash, previous }) =>
  sha256({ actor, at, device, number, payload: payloadHash, previous, task });

/** The seed of each key is 32 times the same byte. */
export const [ONE, TWO, THREE] = [1, 2, 3].map((byte) => {
  const der = Buffer.concat([Buffer.from("302e020100300506032b657004220420", "hex"), Buffer.alloc(32, byte)]);
  const key = createPrivateKey({ key: der, format: "der", type: "pkcs8" });
  const device = createPublicKey(key).export({ format: "jwk" }).x;
  return { device, sign: (text) => sign(null, Buffer.from(text), key).toString("base64url") };
});

/** Makes the numbers and hashes fit the events as they now are. */
export function rehash(file) {
  for (const [index, event] of file.provenance.entries()) {
    const previous = file.provenance[index - 1]?.hash ?? "";
    Object.assign(event, { number: index + 1, payloadHash: sha256(event.body), previous });
    event.hash = hashOf(idOf(file), event);
  }
  return file;
}

export function signatureOf(file, { device, sign }, number) {
  return { device, number, signature: sign(statement(idOf(file), file.provenance[number - 1], device)) };
}

/** As `rehash`, and each device signs its last event. */
export function resign(file) {
  rehash(file);
  file.signatures = [];
  for (const signer of [ONE, TWO, THREE]) {
    const last = file.provenance.findLast(({ device }) => device === signer.device);
    if (last) file.signatures.push(signatureOf(file, signer, last.number));
  }
  file.signatures.sort((one, other) => one.number - other.number);
  return file;
}

export function isSound(file) {
  const { provenance: events, signatures } = file;
  const isLinked = (event, index) =>
    event.number === index + 1 &&
    event.previous === (events[index - 1]?.hash ?? "") &&
    event.payloadHash === sha256(event.body) &&
    event.hash === hashOf(idOf(file), event);
  const holds = ({ device, number, signature }) => {
    const key = createPublicKey({ key: { kty: "OKP", crv: "Ed25519", x: device }, format: "jwk" });
    const text = statement(idOf(file), events[number - 1], device);
    return verify(null, Buffer.from(text), key, Buffer.from(signature, "base64url"));
  };
  const isCovered = ({ device, number }) =>
    signatures.some((each) => each.number >= number && each.device === (device ?? each.device));
  return events.every(isLinked) && signatures.every(holds) && events.every(isCovered);
}

export function payloadOf(file) {
  const bodies = [];
  for (let number = file.provenance.length; number > 0; ) {
    const { body } = file.provenance[number - 1];
    if (body.type !== "rewound") bodies.unshift(body);
    number = body.type === "rewound" ? body.to : number - 1;
  }
  return idOf(file).startsWith("f") ? forestPayload(bodies) : taskPayload(bodies);
}

function forestPayload(bodies) {
  let [approved, proposed, isRejected] = [];
  for (const { type, plan } of bodies) {
    if (type === "planned") [proposed, isRejected] = [canonicalize(plan) === canonicalize(approved) ? undefined : plan];
    if (type === "approved") [approved, proposed] = [proposed];
    if (type === "rejected") isRejected = true;
  }

  const { title, tasks } = proposed ?? approved;
  const isCancelled = bodies.some(({ type }) => type === "cancelled");
  const isJoined = (name) => bodies.some((body) => body.type === "joined" && body.name === name);
  const pendingActions = isCancelled ? [] : tasks.map(({ name }) => name).filter((name) => !isJoined(name));
  const phase = isCancelled ? null : proposed ? "plan" : pendingActions.length > 0 ? "tasks" : null;
  const status = isCancelled ? "cancelled" : proposed && !isRejected ? "waiting" : phase ? "ready" : "done";
  const inputsNeeded = status === "waiting" ? [{ kind: "approval", stage: "plan", options: [] }] : [];
  const none = { workflow: null, constraints: {}, facts: [], receipts: [] };
  return { type: "forest", title, status, phase, inputsNeeded, pendingActions, ...none };
}

const has = (stage, kind) => stage.exit.some((condition) => condition.kind === kind);

function fold([{ contract, constraints }, ...bodies]) {
  const { stages } = contract;
  const loop = stages.filter(({ perFeature }) => perFeature).map(({ name }) => name);
  const named = (name) => stages.find((stage) => stage.name === name);
  const [passed, receipts, marked, regressed] = [new Map(), new Map(), new Set(), new Set()];
  const state = { constraints: { ...constraints }, detours: [], features: [], passed, receipts, marked, regressed };

  function reopen(names) {
    const reopened = new Set(names);
    for (const stage of stages) {
      if (!reopened.has(stage.name) && !stage.needs.some((need) => reopened.has(need))) continue;
      reopened.add(stage.name);
      passed.delete(stage.name);
      if (has(stage, "pick")) state.current = undefined;
    }
    state.gate = undefined;
  }
  function undetour(name) {
    state.detours = state.detours.filter((each) => each !== name);
  }
  function detour(name) {
    undetour(name);
    state.detours.unshift(name);
  }
  const send = (name) => (named(name).aside ? detour(name) : reopen([name]));
  function regress(ids) {
    for (const id of ids) regressed.add(id);
    for (const id of ids) marked.delete(id);
  }
  function correct({ set, reopens, first }) {
    if (reopens.some((name) => loop.includes(name))) regress([...marked]);
    Object.assign(state.constraints, set);
    reopen(reopens);
    for (const name of first.toReversed()) detour(name);
  }
  function amend(correction) {
    state.halt = undefined;
    correct(correction);
  }
  function doubt() {
    passed.clear();
    receipts.clear();
    state.gate = undefined;
  }

  const rules = {
    started({ retry }) {
      const { halt } = state;
      if (retry || halt?.type === "environment") state.halt = undefined;
      if (!retry || !halt?.guessed) return;
      undetour(halt.route);
      send(named(halt.stage).routes.test ?? halt.stage);
    },
    repinned: doubt,
    expired: doubt,
    checked(body) {
      for (const { check, outcome, holds } of body.receipts)
        receipts.set(check, { check, outcome, holds, tree: body.tree });
    },
    passed({ milestone: { name, basis } }) {
      undetour(name);
      if (!named(name).aside) passed.set(name, basis);
    },
    failed({ failure }) {
      const { type, stage, route, halts } = failure;
      state.halt = halts && failure;
      if (type === "environment") return route !== stage && detour(route);
      if (route === stage && state.detours.includes(stage)) return detour(stage);
      reopen([stage]);
      send(route);
    },
    lapsed: ({ stage }) => reopen([stage]),
    asked: ({ gate }) => Object.assign(state, { gate }),
    approved({ option }) {
      if (state.gate && option && state.gate.stage !== "delivery") state.constraints[state.gate.stage] = option.id;
      state.gate = undefined;
    },
    rejected() {
      receipts.clear();
      state.gate = undefined;
    },
    proposed: correct,
    amended: amend,
    reapplied: amend,
    listed({ features }) {
      for (const { id, description } of state.features) {
        if (features.findLast((each) => each.id === id)?.description === description) continue;
        for (const set of [marked, regressed]) set.delete(id);
        if (state.current === id) state.current = undefined;
      }
      state.features = features;
    },
    picked: ({ feature }) => Object.assign(state, { current: feature }),
    marked({ feature }) {
      for (const id of [...regressed, feature]) marked.add(id);
      for (const name of loop) passed.delete(name);
      regressed.clear();
      state.current = undefined;
    },
    regressed({ features }) {
      regress(features);
      if (state.current === undefined) reopen(loop);
    },
    merging: (merge) => Object.assign(state, { merge, gate: undefined }),
    merged({ strays, isAbandoned }) {
      if (isAbandoned) state.merge = undefined;
      if (!state.merge) return;
      const { isSame, conflicts, from, reopens } = state.merge;
      const isClean = isSame && conflicts.length + strays.length === 0;
      for (const [name, basis] of passed)
        if (has(named(name), "fact") || (isClean && basis.tree === from)) passed.delete(name);
      if (reopens.length > 0) reopen(reopens);
      state.merge = undefined;
    },
  };
  for (const body of bodies) rules[body.type]?.(body);
  return state;
}

function taskPayload(bodies) {
  const [{ request, contract }] = bodies;
  const { constraints, detours, features, passed, receipts, marked, regressed, current, gate, halt } = fold(bodies);
  const loop = contract.stages.filter(({ perFeature }) => perFeature);
  const isDue = (stage) => {
    if (!stage.perFeature) return true;
    if (current === undefined) return features.length === 0 || marked.size < features.length;
    return !regressed.has(current) || loop.indexOf(stage) >= loop.findIndex((each) => has(each, "proof"));
  };
  const remaining = contract.stages.filter((stage) => !stage.aside && !passed.has(stage.name) && isDue(stage));

  const ofType = (wanted) => bodies.filter(({ type }) => type === wanted);
  const end = ofType("delivered").length > 0 ? "done" : ofType("cancelled").length > 0 ? "cancelled" : undefined;
  const pendingActions = end ? [] : [...new Set([...detours, ...remaining.map(({ name }) => name), "delivery"])];
  const inputs = [
    gate && { kind: "approval", stage: gate.stage, options: gate.options.map(({ id }) => id) },
    halt && { kind: "remedy", stage: halt.stage, failure: halt.type },
  ];
  const facts = ofType("returned").flatMap((body) => body.facts);
  return {
    type: "task",
    title: request.title,
    workflow: contract.name,
    status: end ?? halt?.halts ?? (gate ? "waiting" : "ready"),
    phase: pendingActions[0] ?? null,
    inputsNeeded: end ? [] : inputs.filter(Boolean),
    pendingActions,
    constraints,
    facts: [...new Map(facts.map(({ id, subject, claim }) => [id, { id, subject, claim }])).values()],
    receipts: [...receipts.keys()].sort().map((check) => receipts.get(check)),
  };
}
