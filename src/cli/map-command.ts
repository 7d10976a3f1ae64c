import type { Command } from "commander";

export function addMapCommand(_root: Command): void {}
