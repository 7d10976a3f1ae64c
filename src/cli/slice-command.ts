import type { Command } from "commander";

export function addSliceCommand(_root: Command): void {}
