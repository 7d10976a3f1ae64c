/** Keeps out all but the page that was opened with the token. */
import { hash, timingSafeEqual } from "node:crypto";
import type { MiddlewareHandler } from "hono";

const POLICY = [
  "default-src 'none'",
  "script-src 'self'",
  "style-src 'self'",
  "img-src 'self'",
  "connect-src 'self'",
  "base-uri 'none'",
  "form-action 'none'",
  "frame-ancestors 'none'",
  // The browser itself then refuses to make markup from a string.
  "require-trusted-types-for 'script'",
  "trusted-types 'none'",
].join("; ");

const HEADERS = {
  "Content-Security-Policy": POLICY,
  "Cross-Origin-Opener-Policy": "same-origin",
  "Cross-Origin-Resource-Policy": "same-origin",
  "Referrer-Policy": "no-referrer",
  "X-Content-Type-Options": "nosniff",
  "Cache-Control": "no-store",
};

/** Any port, so that it can be forwarded. Another name could be one that was made to resolve to this machine. */
const LOOPBACK = /^(127\.0\.0\.1|localhost|\[::1\])(:\d{1,5})?$/i;

export const sameOrigin: MiddlewareHandler = async (context, next) => {
  for (const [name, value] of Object.entries(HEADERS)) context.header(name, value);

  const host = context.req.header("Host") ?? "";
  const origin = context.req.header("Origin");
  if (!LOOPBACK.test(host))
    return context.json({ error: "The dashboard answers only as 127.0.0.1 or localhost." }, 403);
  if (origin !== undefined && origin !== `http://${host.toLowerCase()}`)
    return context.json({ error: "The dashboard answers only its own page." }, 403);
  return next();
};

export function isSecret(given: string, secret: string): boolean {
  return timingSafeEqual(hash("sha256", given, "buffer"), hash("sha256", secret, "buffer"));
}

/** It is a header and no cookie, since a cookie would go to every other server on this machine too. */
export function withToken(token: string): MiddlewareHandler {
  return async (context, next) =>
    isSecret(context.req.header("Authorization") ?? "", `Bearer ${token}`)
      ? next()
      : context.json({ error: "The token is missing or wrong. Open the address that `holdstrue ui` printed." }, 401);
}
