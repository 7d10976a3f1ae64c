import { type AgentOutcome, outcome } from "./supervise.ts";

const TOO_LONG = /prompt is too long|context[ _](window|length)/i;
const NOT_LOGGED_IN =
  /not logged in|\/login|log ?in again|sign in again|api key|unauthorized|missing environment variable/i;
const NO_CREDIT = /credit balance|billing|quota exceeded|insufficient_quota/i;
const UNREACHABLE =
  /connect|timed? ?out|overloaded|high demand|at capacity|rate.?limit|usage limit|error sending request|network/i;

/** How an agent ends whose host has given up on the model, with this message and HTTP status. */
export function modelFailure(message: string, status: number | undefined, logIn: string): AgentOutcome {
  if (TOO_LONG.test(message) || status === 413) return outcome("exhausted", `The agent ran out of context: ${message}`);
  if (NO_CREDIT.test(message)) return outcome("unusable", `The model's account needs credit: ${message}`);
  if (status === 408 || status === 429 || (status ?? 0) >= 500) return unavailable(message);
  if (status === 401 || status === 403 || NOT_LOGGED_IN.test(message))
    return outcome("unusable", `Log in with \`${logIn}\`. The agent said: ${message}`);
  if (status === 404) return outcome("unusable", `Check the model's name and address. The agent said: ${message}`);
  return UNREACHABLE.test(message) ? unavailable(message) : outcome("crashed", `The agent failed: ${message}`);
}

function unavailable(message: string): AgentOutcome {
  return outcome("unavailable", `The model could not be reached: ${message}`);
}
