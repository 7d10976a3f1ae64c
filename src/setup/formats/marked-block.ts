/** Our lines in a file whose comments start with `#`. The line break before them is ours too. */
function patternOf(name: string): RegExp {
  return new RegExp(String.raw`(^|\r?\n)# ${name}: begin\r?\n([\s\S]*?)# ${name}: end(?:\r?\n|$)`);
}

export function readBlock(text: string, name = "holdstrue"): string {
  return patternOf(name).exec(text)?.[2] ?? "";
}

/** Puts `lines` in place of the block, or at the end if there is none. */
export function writeBlock(text: string, lines: string, name = "holdstrue"): string {
  const pattern = patternOf(name);
  const block = `\n# ${name}: begin\n${lines}# ${name}: end\n`;
  return pattern.test(text) ? text.replace(pattern, () => block) : text + block;
}

export function removeBlock(text: string, name = "holdstrue"): string {
  const match = patternOf(name).exec(text);
  if (!match) return text;

  const before = text.slice(0, match.index);
  const after = text.slice(match.index + match[0].length);
  const wouldJoinLines = before !== "" && !before.endsWith("\n") && after !== "" && !/^\r?\n# holdstrue/.test(after);
  return before + (wouldJoinLines ? match[1] : "") + after;
}
