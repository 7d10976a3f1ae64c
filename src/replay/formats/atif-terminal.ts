import { CUT } from "../../hosts/recordings/recording.ts";
import { OPAQUE } from "../../shell/effects.ts";
import { markCuts } from "./output.ts";
import { type Native, NOWHERE, type Shell } from "./run.ts";

interface Block {
  readonly typed: string;
  readonly folder: string;
  readonly lines: string[];
}

const PROMPT = /(?:\([\w.-]+\) )?\b[a-z_][\w-]{0,31}@[\w.-]+:([/~][^#$]*)[#$](?: |$)/;
const LIMITED = /\n\[\.\.\. output limited to \d+ bytes; \d+ interior bytes omitted \.\.\.\]\n/;
/** A terminal wraps the echo of a longer command. */
const ECHO_CHARACTERS = 40;

/**
 * Terminus types several commands into a terminal and is shown one screen for them all. Each command gets what stands
 * between its prompt and the next, and the last also gets the size of whatever else is on the screen.
 */
export function readKeystrokes(typed: readonly string[], screen: string): (Shell | Native)[] {
  const blocks = blocksOn(markCuts(screen, LIMITED));
  const found = findBlocks(typed, blocks);
  let unspent = screen.length;

  return typed.map((keystrokes, position) => {
    const command = keystrokes.trim();
    const index = found[position] ?? -1;
    const [block, next] = index < 0 ? [] : [blocks[index], blocks[index + 1]];
    const output = block ? outputOf(block, command, next !== undefined) : CUT;
    const size = position === typed.length - 1 ? unspent : Math.min(unspent, block?.lines.join("\n").length ?? 0);
    unspent -= size;

    const result = { size, output, status: "unknown", trimmed: true } as const;
    if (command !== "" && (block || keystrokes.endsWith("\n"))) {
      return { kind: "shell", command, result, folder: block?.folder, leftIn: next?.folder };
    }
    const effects: Native["effects"] = () => [command === "" ? { kind: "wait" } : OPAQUE];
    return { kind: "native", tool: "keys", input: { keystrokes }, effects, result };
  });
}

function blocksOn(screen: string): Block[] {
  const blocks: Block[] = [];
  for (const line of screen.split("\n")) {
    const prompt = line.includes("@") ? PROMPT.exec(line) : null;
    // Output without a last newline has the prompt on its line.
    const output = prompt ? line.slice(0, prompt.index) : line;
    if (!prompt || output !== "") blocks.at(-1)?.lines.push(output);
    if (!prompt) continue;

    const folder = (prompt[1] ?? "").replace(/^~/, NOWHERE.home);
    blocks.push({ typed: line.slice(prompt.index + prompt[0].length).trim(), folder, lines: [] });
  }
  return blocks;
}

/** From the end, because a screen may still show an earlier run of the same command. */
function findBlocks(typed: readonly string[], blocks: readonly Block[]): number[] {
  let before = blocks.length;
  const reversed = typed.toReversed().map((keystrokes) => {
    const start = firstLineOf(keystrokes).slice(0, ECHO_CHARACTERS).trimEnd();
    const index = blocks.findLastIndex(
      (block, at) => at < before && start !== "" && block.typed.slice(0, ECHO_CHARACTERS).trimEnd() === start,
    );
    if (index >= 0) before = index;
    return index;
  });
  return reversed.reverse();
}

function outputOf({ typed, lines }: Block, command: string, finished: boolean): string {
  if (typed !== firstLineOf(command)) return CUT;

  const continued = command.split("\n").length - 1;
  const start = lines.findIndex((line, index) => index >= continued || !/^>( |$)/.test(line));
  const output = start < 0 ? [] : lines.slice(start);
  return finished ? output.join("\n") : `${output.join("\n").trimEnd()}\n${CUT}`.replace(/^\n/, "");
}

function firstLineOf(text: string): string {
  return text.trim().split("\n", 1)[0]?.trim() ?? "";
}
