import { readFaults } from "../../store/faults.ts";
import { plain } from "../../text/plain.ts";
import { storeFolder, type Worktree } from "../../workspace/repository.ts";
import type { Examination } from "./examination.ts";

const DAY_MS = 24 * 60 * 60 * 1000;

/** A failure if the host has lately sent a payload that lacks a field which we read. Otherwise empty. */
export function examinePayloads(worktree: Worktree, host: string): Examination[] {
  const recent = readFaults(storeFolder(worktree)).filter(
    ({ at, source }) => source === `hook ${host}` && Date.now() - Date.parse(at) < DAY_MS,
  );
  const shapes = recent.map(({ shape }) => shape).filter((shape) => shape !== undefined);
  const lacks = shapes.map(({ event, field }) => plain(`${event} without a usable "${field}"`));
  if (lacks.length === 0) return [];

  const sent = [...new Set(lacks)].join(", and ");
  const detail = `Their shape has changed: in the last day ${host} sent ${sent}. Those calls were allowed. Upgrade holdstrue, then run \`holdstrue init\`.`;
  return [{ name: `${host} payloads`, ok: false, detail }];
}
