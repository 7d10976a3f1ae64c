import type { Node } from "jsonc-parser";
import type { SettingsApproval } from "../../hosts/settings/setup.ts";
import { addItem, type Empties, nodeAt, pruneAlong } from "./json-document.ts";
import { remove } from "./json-edit.ts";

function find(text: string, { list, item }: SettingsApproval): Node | undefined {
  return nodeAt(text, list)?.children?.findLast(({ value }) => value === item);
}

export function hasApproval(text: string, approval: SettingsApproval): boolean {
  return find(text, approval) !== undefined;
}

/** Throws if something other than a list is in its place. */
export function addApproval(text: string, { list, item }: SettingsApproval): string {
  return addItem(text, list, item);
}

export function removeApproval(text: string, approval: SettingsApproval, empties: Empties): string {
  const node = find(text, approval);
  return node ? pruneAlong(remove(text, node), approval.list, empties) : text;
}
