// Draws edits at random: first a function, each as likely as any other, then a kind of edit, then a place.
import { createHash } from "node:crypto";

/** The same seed gives the same choices on every machine. */
function chooser(seed) {
  let count = 0;
  return (length) => createHash("sha256").update(`${seed} ${count++}`).digest().readUInt32BE() % length;
}

function nameOf(node) {
  const names = [
    node.childForFieldName("name"),
    ...["name", "key", "left"].map((name) => node.parent.childForFieldName(name)),
  ];
  return names.find(Boolean)?.text ?? "(anonymous)";
}

/**
 * Yields at most one edit for each function, as `{ path, line, name, kind, before, after }` with the file's whole text.
 * `editsOf` is `faultsOf` or `soundEditsOf`. Nothing is written.
 */
export function* drawEdits(functions, editsOf, seed) {
  const choose = chooser(seed);
  const left = [...functions];

  while (left.length > 0) {
    const [subject] = left.splice(choose(left.length), 1);
    const kinds = editsOf(subject);
    if (kinds.length === 0) continue;

    const { kind, ways } = kinds[choose(kinds.length)];
    const replacements = ways[choose(ways.length)];
    const { path, source: before, node } = subject;
    const after = replacements.reduceRight(
      (source, { from, to, text }) => source.slice(0, from) + text + source.slice(to),
      before,
    );
    const line = before.slice(0, replacements[0].from).split("\n").length;
    yield { path, line, name: nameOf(node), kind, before, after };
  }
}
