/** Where each word stands in some texts. It is made anew for each change, so it is one quick pass and parses nothing. */

export interface SourceText {
  readonly path: string;
  readonly text: string;
}

export interface Mention {
  readonly source: SourceText;
  readonly at: number;
}

/**
 * The places of a word outside comments, in the order of the sources. Case and underscores after its start are ignored,
 * so `timeZone` finds `TIME_ZONE`. Rarely, one is another word's.
 */
export type FindWord = (word: string) => Mention[];

const WORD = /[\w$\u0080-\uffff]+/g;
const IN_WORD = Uint8Array.from({ length: 128 }, (_, code) => Number(/[\w$]/.test(String.fromCharCode(code))));
const LOWER_CASE = 32;
const UNDERSCORE = 95;
const BUCKETS = 2 ** 16;

/** Only a comment that starts its line, or a docstring after a colon, is known without parsing. */
const COMMENT = /\n[ \t]*(?:\/\/[^\n]*|# [^\n]*|\/\*\*?\s.*?(?:\*\/|$))|:\n[ \t]+r?""".*?(?:"""|$)/gs;

export function indexWords(sources: readonly SourceText[]): FindWord {
  const capacity = sources.reduce((sum, { text }) => sum + (text.length >> 1) + 1, 1);
  const hashes = new Int32Array(capacity);
  const offsets = new Int32Array(capacity);
  const owners = new Int32Array(capacity);
  const previous = new Int32Array(capacity);
  const latest = new Int32Array(BUCKETS);
  let count = 0;

  function add(text: string, owner: number, from: number, to: number): void {
    for (let at = from; at < to; at++) {
      const start = at;
      let hash = 0;
      for (; at < to && isInWord(text.charCodeAt(at)); at++) hash = mix(hash, text.charCodeAt(at));
      if (at === start) continue;

      count++;
      hashes[count] = hash;
      offsets[count] = start;
      owners[count] = owner;
      previous[count] = latest[hash & (BUCKETS - 1)] ?? 0;
      latest[hash & (BUCKETS - 1)] = count;
    }
  }

  sources.forEach(({ text }, owner) => {
    let from = 0;
    for (const comment of text.matchAll(COMMENT)) {
      add(text, owner, from, comment.index);
      from = comment.index + comment[0].length;
    }
    add(text, owner, from, text.length);
  });

  return (word) => {
    let hash = 0;
    for (let at = 0; at < word.length; at++) hash = mix(hash, word.charCodeAt(at));

    const found: Mention[] = [];
    for (let entry = latest[hash & (BUCKETS - 1)] ?? 0; entry > 0; entry = previous[entry] ?? 0) {
      const source = hashes[entry] === hash && sources[owners[entry] ?? 0];
      if (source) found.push({ source, at: offsets[entry] ?? 0 });
    }
    return found.reverse();
  };
}

function isInWord(code: number): boolean {
  return code >= IN_WORD.length || IN_WORD[code] === 1;
}

function mix(hash: number, code: number): number {
  if (code === UNDERSCORE && hash !== 0) return hash;
  return (Math.imul(hash, 131) + (code | LOWER_CASE)) | 0;
}

export function wordsOf(text: string): string[] {
  return text.match(WORD) ?? [];
}
