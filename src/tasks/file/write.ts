import { hash } from "node:crypto";
import { messageOf } from "../../text/errors.ts";
import { canonical, nounOf } from "../chain.ts";
import type { SignedLog } from "../signed.ts";
import { CONTEXT, FILE_FORMAT, urnOf } from "./format.ts";
import { interpret, type TaskFileState } from "./state.ts";

/**
 * A task's or a forest's log as a `.tw` file. Each event has a line that never changes, so a longer log differs by its
 * new lines, its state and its signatures. Throws if an event is one that a reader would refuse.
 */
export function writeTaskFile(log: SignedLog): string {
  const { id, events, signatures } = log;
  const provenance = events.map((event, index) => {
    const { number, at, actor, device, payload } = event;
    // Keys are sorted, so that every device writes the same line, whether it has the event from a store or a file.
    const body = canonical(payload);
    return {
      number,
      at,
      actor: JSON.parse(canonical(actor)),
      body: { type: payload.type, ...JSON.parse(body) },
      device,
      payloadHash: hash("sha256", body),
      previous: events[index - 1]?.hash ?? "",
      hash: event.hash,
    };
  });

  const members = [
    `"@context": ${JSON.stringify(CONTEXT)}`,
    `"@id": "${urnOf(id)}"`,
    `"format": ${FILE_FORMAT}`,
    `"payload": ${JSON.stringify(stateOf(log), null, 2).replaceAll("\n", "\n  ")}`,
    `"provenance": ${oneToALine(provenance)}`,
    `"signatures": ${oneToALine(signatures.map(({ device, number, signature }) => ({ device, number, signature })))}`,
  ];
  return `{\n  ${members.join(",\n  ")}\n}\n`;
}

function stateOf({ id, events }: SignedLog): TaskFileState {
  try {
    return interpret(id, events).state;
  } catch (cause) {
    throw new Error(`The log of ${nounOf(id)} ${id} cannot leave this device: ${messageOf(cause)}.`, { cause });
  }
}

function oneToALine(items: readonly object[]): string {
  return `[\n    ${items.map((item) => JSON.stringify(item)).join(",\n    ")}\n  ]`;
}
