/**
 * Whether thinking is Claude's, by what a host keeps beside it: the names of its model, provider or signature. Claude's
 * is signed together with all that comes before it.
 */
export function isClaudes(...marks: unknown[]): boolean {
  return /claude|anthropic|bedrock/i.test(JSON.stringify(marks));
}
