/** Empty if it has nothing to say. */
export function section(heading: string, lines: readonly string[], level = "##"): string {
  const body = lines.filter(Boolean);
  return body.length > 0 ? `${level} ${heading}\n\n${body.join("\n")}` : "";
}

export const bullets = (items: readonly string[]) => items.map((item) => `- ${item.replaceAll("\n", "\n  ")}`);

/** No line of it can pass for one of ours. */
export const quoted = (text: string) => text.replace(/^/gm, "  | ");
