const WORD = /[\p{L}_$][\p{L}\d_$]*/gu;

export function wordsIn(text: string): string[] {
  return text.match(WORD) ?? [];
}

/** The same for every spelling of a name: `refund_amount`, `refundAmount` and `RefundAmount`. */
export function keyOf(name: string): string {
  return name.toLowerCase().replace(/[^\p{L}\d]/gu, "") || "x";
}

/** A name of several words is seldom used for two things by chance. */
export function isCompound(name: string): boolean {
  return /[\p{Ll}\d]\p{Lu}|[\p{L}\d][_.:/-]+\p{L}/u.test(name);
}

const COMMON = new Set(
  `add append apply bind call catch clear close concat copy count data delete entries error extend filter find format get
  has id includes index items join key keys length map match message name next open pop push read reduce remove replace
  set size slice sort split start status string test text then type update value values write`.split(/\s+/),
);

/** Whether the languages' own types have a member of this name. */
export function isCommon(name: string): boolean {
  return COMMON.has(name.toLowerCase());
}
