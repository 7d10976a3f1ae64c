/** Reads when a provider's limit ends, from the words in which a host passes that on. */
import { orUndefined } from "../../text/errors.ts";

const MINUTE_MS = 60_000;
const HOUR_MS = 60 * MINUTE_MS;
const DAY_MS = 24 * HOUR_MS;

/** A time by which the limit has ended, in milliseconds since 1970. It may have passed. */
export function statedTime(message: string, now: number): number | undefined {
  const delay = delayIn(message);
  return timestampIn(message) ?? clockTimeIn(message, now) ?? (delay === undefined ? undefined : now + delay);
}

const SECONDS_SINCE_1970 = /(?:resets_at\W+|limit reached\|)(\d{10})\b/;
const UTC_DATE = /(?:access on|resets? (?:at|on)) (\d{4}-\d\d-\d\d)(?:T| at | )(\d\d:\d\d(?::\d\d)?) ?(?:UTC|Z)/i;

function timestampIn(message: string): number | undefined {
  const seconds = SECONDS_SINCE_1970.exec(message)?.[1];
  if (seconds) return Number(seconds) * 1000;

  const [, date, time] = UTC_DATE.exec(message) ?? [];
  return date ? Date.parse(`${date}T${time}Z`) : undefined;
}

const AMOUNT = /(\d+(?:\.\d+)?) ?(ms|milliseconds?|d|days?|h|hours?|hrs?|m|mins?|minutes?|s|secs?|seconds?)(?![a-z])/gi;
const BEFORE_DELAY = String.raw`(?:again|retry|resets?) (?:in|after) ~?|retryDelay\W+|Server requested |please wait `;
const DELAY = new RegExp(`(?:${BEFORE_DELAY})((?:${AMOUNT.source},? ?(?:and )?)+)`, "i");
const UNITS: Readonly<Record<string, number>> = { d: DAY_MS, h: HOUR_MS, m: MINUTE_MS, s: 1000 };

function delayIn(message: string): number | undefined {
  const amounts = [...(DELAY.exec(message)?.[1] ?? "").toLowerCase().matchAll(AMOUNT)].map(([, count, name = ""]) => ({
    count: Number(count),
    unit: /^(ms|mil)/.test(name) ? 1 : (UNITS[name.charAt(0)] ?? 0),
  }));
  if (amounts.length === 0) return undefined;

  const rounding = amounts.every(({ unit }) => unit >= MINUTE_MS) ? MINUTE_MS : 0;
  return amounts.reduce((sum, { count, unit }) => sum + count * unit, rounding);
}

const MONTHS = "jan feb mar apr may jun jul aug sep oct nov dec".split(" ");
const DATE = String.raw`(?<month>${MONTHS.join("|")})[a-z]* (?<day>\d\d?)(?:st|nd|rd|th)?(?:, (?<year>\d{4}))?(?:,| at)? `;
const CLOCK = String.raw`(?<hour>\d\d?)(?::(?<minute>\d\d))?\s?(?<half>[ap])m(?: \((?<zone>[\w/+-]+)\))?`;
const CLOCK_TIME = new RegExp(`(?:(?<today>try again at)|resets?(?: at| on)?) (?:${DATE})?${CLOCK}`, "i");

/** "try again at" names a date unless it means today. "resets" means the next such time, or one that has only just passed. */
function clockTimeIn(message: string, now: number): number | undefined {
  const { today, year, month, day, hour, minute = "0", half, zone } = CLOCK_TIME.exec(message)?.groups ?? {};
  const shown = hour === undefined ? undefined : orUndefined(() => new Date(clockAt(now, zone)));
  if (!shown) return undefined;

  const timeAfter = (steps: number) => {
    const clock = Date.UTC(
      Number(year ?? shown.getUTCFullYear() + (month ? steps : 0)),
      month ? MONTHS.indexOf(month.toLowerCase()) : shown.getUTCMonth(),
      Number(day ?? shown.getUTCDate() + steps),
      (Number(hour) % 12) + (half?.toLowerCase() === "p" ? 12 : 0),
      Number(minute),
    );
    // The seconds were cut off.
    return timeOf(clock, zone) + MINUTE_MS;
  };
  const justPassed = month ? DAY_MS : 10 * MINUTE_MS;
  return today || timeAfter(0) > now - justPassed ? timeAfter(0) : timeAfter(1);
}

/** What a clock in a zone shows at a time, as if that were UTC. With no zone it is this machine's. Throws for an unknown one. */
function clockAt(time: number, timeZone: string | undefined): number {
  return Date.parse(`${new Date(time).toLocaleString("sv-SE", { timeZone }).replace(" ", "T")}Z`);
}

/** The reverse of `clockAt`. The offset is taken twice, as summer time may begin or end in between. */
function timeOf(clock: number, zone: string | undefined): number {
  const offsetAt = (time: number) => clockAt(time, zone) - time;
  return clock - offsetAt(clock - offsetAt(clock));
}
