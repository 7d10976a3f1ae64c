/** Events, state machines and transactions in code. These are guesses, which would sooner miss one than invent one. */
import type { ContractKind, Found } from "./declaration.ts";
import { type Masked, matchesIn, spanOf } from "./scan.ts";

interface Clue {
  readonly kind: ContractKind;
  readonly what: string;
  /** A quick test of the file, which most fail. */
  readonly sign: RegExp;
  /** The first group that matches is the name. With none, the name is that of the function around it. */
  readonly pattern: RegExp;
}

const BROKER = /kafka|amqp|rabbit|pika\b|\bnats\b|pubsub|redis|mqtt|pulsar|\bsqs\b|\bsns\b|microservices/i;
const TOPIC = String.raw`["'\x60]([A-Za-z][\w.:/*#>+-]*)["'\x60]`;
/** A name such as `order.refunded`, which is a topic whoever carries it. */
const DOTTED_TOPIC = String.raw`["'\x60]([a-z][\w-]*(?:\.[a-z][\w-]*)+)["'\x60]`;
const event = (sign: RegExp, source: string): Clue => ({
  kind: "events",
  what: "event",
  sign,
  pattern: new RegExp(source, "g"),
});
const machine = (sign: RegExp, pattern: RegExp): Clue => ({ kind: "state-machine", what: "machine", sign, pattern });
const transaction = (sign: RegExp, pattern: RegExp): Clue => ({
  kind: "transaction",
  what: "transaction",
  sign,
  pattern,
});

const CLUES: readonly Clue[] = [
  event(
    /\.(publish|subscribe)\(/i,
    String.raw`(?<!expvar)\.(?:[Pp]ublish|[Ss]ubscribe)\(\s*(?:ctx,\s*)?${DOTTED_TOPIC}`,
  ),
  event(
    BROKER,
    String.raw`(?:\.(?:[Pp]ublish|(?:Queue)?[Ss]ubscribe|produce|sendToQueue|consume)|(?:[Pp]roducer|[kK]afkaTemplate)\.send|@(?:Event|Message)Pattern)\(\s*(?:ctx,\s*)?\[?${TOPIC}`,
  ),
  event(BROKER, String.raw`\b(?:[Tt]opics?|routing_key)\s*[:=]\s*[[{]?\s*${TOPIC}(?=\s*[,)}\]])`),

  machine(/createMachine/, /\b(?:const|let|var)\s+(\w+)\s*=\s*(?:setup\([^;]*?\)\s*\.)?createMachine\s*[(<]/g),
  machine(/StateMachine|NewFSM/, /\b(\w+)\s*:?=\s*(?:new StateMachine\b|fsm\.NewFSM|stateless\.NewStateMachine)[(<]/g),
  machine(/from (transitions|statemachine)\b/, /\b(\w+)\s*=\s*\w*Machine\(|\bclass (\w+)\(StateMachine\)/g),
  machine(/FSM\w*Field/, /\b(\w+)\s*=\s*FSM\w*Field\(/g),
  machine(
    /\b(aasm|state_machine)\b.* do\b/,
    /\b(?:aasm|state_machine)\b[ (]*(?:column: )?:(\w+).* do\b|\b(aasm) do\b/g,
  ),
  // A table from each state to those that may follow it.
  machine(
    /transitions/i,
    /\b(\w*(?:[Tt]ransitions|TRANSITIONS))\b(?:\s*:[^=\n]+)?\s*:?=\s*(?:map\[[\w.]+\]\[\][\w.]+|Object\.freeze\()?\{(?=\s*["'[]?[\w.]+["'\]]?\s*(?::|=>)\s*(?:[[{(]|new Set\(\[)\s*(?:["'][\w -]+["']|\w+\.\w+|[A-Z]\w*)\s*[,\]})])/g,
  ),

  transaction(
    /[tT]ransaction|atomic/,
    /\.(?:\$transaction|(?:[bB]egin|[sS]tart|[rR]unIn|run)Transaction(?:Async)?)\s*\(|(?:\.|::)(?:[wW]ith|in)?[tT]ransaction\s*(?:\(\s*(?:ctx,\s*)?(?:async\b|func(?:tion)?\b|\([\w\s:,]*\)\s*=>|\w+\s*=>)|do\b)|\btransaction(?:\.atomic| do)\b|@Transactional\b|\bwith [\w.]+\.transaction\(/g,
  ),
  transaction(/\.[bB]egin/, /\.Begin(?:Txx?|x)\(|\b(?:db|DB|conn|pool)\.Begin\(|\bwith [\w.]+\.begin(?:_nested)?\(\)/g),
  transaction(
    /BEGIN|START TRANSACTION/,
    /\.(?:query|exec|execute|Exec|run)\(\s*["'`](?:BEGIN(?: (?:IMMEDIATE|EXCLUSIVE|DEFERRED|TRANSACTION))*|START TRANSACTION);?["'`]/g,
  ),
];

const FUNCTION =
  /\b(?:function\*?|def|fn|fun|func(?: \([^)]*\))?)\s+(?:self\.)?(\w+)|\b(\w+)\s*=\s*(?:async\s*)?\([^)]*\)[^=\n]*=>|^[ \t]*(?:[\w<>[\],?]+ )*(?!(?:if|for|while|switch|catch|using|function|return)\b)(\w+)\([^;\n]*(?:\)[^;\n=]*\{|(?<=(?:async|public|private|protected) .*))$/;
/** In characters, how far from a call its function is looked for. */
const MAX_SEARCHED = 10_000;

export function readBehaviour(text: string, masked: () => Masked): Found[] {
  const clues = CLUES.filter(({ sign }) => sign.test(text));
  const found = clues.flatMap(({ kind, what, pattern }) =>
    matchesIn(masked(), pattern).map((match): Found => {
      const { shape, closeOf } = masked();
      const { start, end } = spanOf(match);
      const name = match.slice(1).find(Boolean) ?? functionAt(shape, start) ?? what;
      const opened = kind === "events" ? -1 : shape.slice(start, end).search(/[({][^)}]*$/);
      return { kind, what, name, start, end: opened < 0 ? end : closeOf(start + opened) };
    }),
  );
  return [...new Map(found.map((each) => [`${each.start} ${each.name}`, each])).values()];
}

/** The function that a decorator stands on, or the nearest one above that is indented less. */
function functionAt(shape: string, offset: number): string | undefined {
  const nameIn = (line: string) => FUNCTION.exec(line.trimEnd())?.slice(1).find(Boolean);
  const above = shape.slice(Math.max(0, offset - MAX_SEARCHED), offset + 1).split("\n");
  const own = above.at(-1) ?? "";
  if (own.trimStart().startsWith("@")) {
    const below = shape
      .slice(offset, offset + MAX_SEARCHED)
      .split("\n")
      .slice(1);
    const line = below.find((each) => /^\s*\w/.test(each)) ?? "";
    return /\bclass (\w+)/.exec(line)?.[1] ?? nameIn(line);
  }

  let indent = Infinity;
  for (const line of above.reverse()) {
    const depth = line.search(/[^\s)]/);
    if (depth < 0 || depth >= indent || /^\s*[){]/.test(line)) continue;

    const name = nameIn(line);
    if (name) return name;
    indent = depth;
  }
}
