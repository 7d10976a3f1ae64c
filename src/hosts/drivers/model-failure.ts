/** Tells apart the ways in which a host gives up on its model. Each pattern has the words of several hosts and providers. */
import type { ProgressUpdate } from "./progress.ts";
import { statedTime } from "./stated-time.ts";
import { type AgentOutcome, outcome } from "./supervise.ts";

/** What a host says of a request that failed. */
export interface ModelError {
  readonly message: string;
  /** Of HTTP. */
  readonly status?: number;
  /** When to try again, where the host says that apart from its message. */
  readonly until?: number;
}

const anyOf = (...patterns: RegExp[]) => new RegExp(patterns.map(({ source }) => source).join("|"), "i");

const TOO_LONG = /prompt is too long|context[ _](window|length)/i;
const NO_CREDIT = anyOf(
  /credit balance|out of (\w+ )?(credits|usage|budget)|requires usage credits|credits are depleted/,
  /insufficient[_ ](\w+_)?(quota|credits|balance|funds)|spend(ing)? (cap|limit)/,
  /limit is set to \$0|admin to (increase|raise)|To use Codex with your|usage_not_included|not available on the .* plan/,
);
/** Google gives a time to retry even where the plan has no quota at all. */
const NO_QUOTA = /\blimit: ?0(?!\.?\d)/;
/** OpenAI says this of an empty account, and Google of a limit for each minute. */
const CHECK_BILLING = /check your plan and billing/i;
const FROM_GOOGLE = /resource.exhausted|google(apis|\.dev)|quota metric|request a quota increase|quota limitations/i;
const USAGE_LIMIT = anyOf(
  /(?<!not your )usage.?limit|free usage exceeded|(hit|reached) (your|today's) (?!rate).{0,40}(limit|allowance)/,
  /(hour|daily|weekly|monthly) (limit|quota)|per.?day|exhausted your capacity|quota will reset|allowance reached/,
);
const RATE_LIMIT = anyOf(
  /rate.?limit|too many (requests|tokens)|limiting requests|throttl|quota exceeded|retry delay.*\b429\b/,
  FROM_GOOGLE,
);
const NOT_LOGGED_IN = anyOf(
  /not logged in|\/login|(log|sign) ?in again|api[ _-]key|unauthorized|unauthenticated|missing environment variable/,
  /authentication (failed|required)|auth method|invalid_grant|credentials|token .{0,30}(expired|revoked|refresh)/,
);
const UNREACHABLE =
  /connect|timed? ?out|overloaded|high (demand|load)|capacity|error sending request|network|fetch failed/i;

/** A limit that lasts longer is no longer one of rate. */
const LONGEST_RATE_LIMIT_MS = 3_600_000;

/** A later time is a mistake. */
const MAX_WAIT_MS = 366 * 24 * 3_600_000;

const LEADS = {
  usage: "The model's usage limit is reached",
  rate: "The model's rate limit is reached",
  credit: "The model's account needs credit",
};

/** How an agent ends whose host has given up on the model. `logIn` is the host's command for that. */
export function modelFailure(error: ModelError, logIn: string, now = Date.now()): AgentOutcome {
  const { message, status = 0, until: stated = statedTime(message, now) } = error;
  const until = stated && stated > 0 && stated < now + MAX_WAIT_MS ? Math.ceil(stated) : undefined;
  if (TOO_LONG.test(message) || status === 413) return outcome("exhausted", `The agent ran out of context: ${message}`);

  const refused = limitIn(message, status, until === undefined ? undefined : until - now);
  if (refused === "credit") return { ...outcome("unusable", `${LEADS.credit}: ${message}`), refused };
  if (refused) return { ...outcome("unavailable", `${LEADS[refused]}: ${message}`), refused, until };

  const unreachable = { ...outcome("unavailable", `The model could not be reached: ${message}`), until };
  if (status === 408 || status >= 500) return unreachable;
  if (status === 401 || status === 403 || NOT_LOGGED_IN.test(message)) return loginFailure(message, logIn);
  if (status === 404) return outcome("unusable", `Check the model's name and address. The agent said: ${message}`);
  return UNREACHABLE.test(message) || until ? unreachable : outcome("crashed", `The agent failed: ${message}`);
}

function limitIn(message: string, status: number, wait: number | undefined): keyof typeof LEADS | undefined {
  if (NO_QUOTA.test(message)) return "credit";

  const isEmpty =
    status === 402 || NO_CREDIT.test(message) || (CHECK_BILLING.test(message) && !FROM_GOOGLE.test(message));
  if (isEmpty && wait === undefined) return "credit";
  if (USAGE_LIMIT.test(message)) return "usage";

  const isLimited = isEmpty || status === 429 || (status !== 401 && status !== 403 && RATE_LIMIT.test(message));
  if (isLimited) return (wait ?? 0) > LONGEST_RATE_LIMIT_MS ? "usage" : "rate";
  return status < 500 && /billing/i.test(message) ? "credit" : undefined;
}

/** The host's own login is of no use where a cloud serves the model. */
const CLOUDS: readonly (readonly [RegExp, string])[] = [
  [/\baws\b|bedrock|security token included/i, "AWS"],
  [/google cloud|vertex|gcloud|default credentials/i, "Google Cloud"],
  [/azure|foundry/i, "Azure"],
];

export function loginFailure(message: string, logIn: string): AgentOutcome {
  // A host that has no login at all lists every way to get one.
  const cloud = /auth method/i.test(message) ? undefined : CLOUDS.find(([words]) => words.test(message))?.[1];
  const advice = cloud ? `Renew your credentials for ${cloud}` : `Log in with \`${logIn}\`, or correct its key`;
  return { ...outcome("unusable", `${advice}. The agent said: ${message}`), refused: "login" };
}

/** The longest that a host is left to wait by itself. Its waiting would use up the attempt's time. */
const PATIENCE_MS = 120_000;

/** For a host that says it will try again at `until`: ends it, if that is far off. */
export function retryUpdates(error: ModelError & { readonly until: number }, logIn: string): ProgressUpdate[] {
  return error.until - Date.now() > PATIENCE_MS ? [{ kind: "stuck", outcome: modelFailure(error, logIn) }] : [];
}
