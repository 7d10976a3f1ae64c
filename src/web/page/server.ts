/** How the page talks to `holdstrue ui`. */
import { QueryClient, useMutation, useQuery } from "@tanstack/react-query";
import { useRef } from "react";
import { useIsStill } from "./stillness.ts";

const TOKEN = "holdstrue-token";

/** Moves the token from the address, which people share and show, to the browser's storage. Returns whether there was one. */
export function takeToken(): boolean {
  const token = new URLSearchParams(location.hash.slice(1)).get("token");
  if (token === null) return false;

  localStorage.setItem(TOKEN, token);
  history.replaceState(null, "", location.pathname + location.search);
  return true;
}

/** `status` is 0 if there was no answer. */
export class RequestError extends Error {
  constructor(
    message: string,
    readonly status: number,
  ) {
    super(message);
  }
}

async function request<Answer>(path: string, body?: object, signal?: AbortSignal): Promise<Answer> {
  const headers = { Authorization: `Bearer ${localStorage.getItem(TOKEN)}`, "Content-Type": "application/json" };
  const options = body ? { method: "POST", headers, body: JSON.stringify(body) } : { headers };
  const response = await fetch(`/api${path}`, { ...options, signal }).catch(() => undefined);
  if (!response) throw new RequestError("`holdstrue ui` does not answer.", 0);

  const answer = await response.json();
  if (!response.ok) throw new RequestError(answer.error, response.status);
  return answer;
}

// The server is on this machine, so it is there even when the browser takes itself to be offline.
const always = { networkMode: "always", retry: false } as const;

/** Nothing is kept for a view that is off the screen, so no view opens on what is no longer so. */
export const queries = new QueryClient({ defaultOptions: { queries: { ...always, gcTime: 0 }, mutations: always } });

const LEAST_PAUSE_MS = 1000;
/** A view that is costly to make is asked for less often, so that an open page never slows the agents. */
const PAUSES_PER_ANSWER = 10;
const HIDDEN_PAUSE_MS = 5000;
const MOST_PAUSE_MS = 30_000;
const PULSE_TIMEOUT_MS = 5000;

/** By path, of the last two answers. One that is slow may only have waited for a server that was busy or suspended. */
const durations = new Map<string, readonly [number, number]>();

function pauseAfter(path: string): number {
  const byCost = PAUSES_PER_ANSWER * Math.min(...(durations.get(path) ?? [0]));
  return Math.max(document.hidden ? HIDDEN_PAUSE_MS : LEAST_PAUSE_MS, Math.min(byCost, MOST_PAUSE_MS));
}

type Parameters = Readonly<Record<string, string | number | undefined>>;

/**
 * Keeps a view up to date. While only `parameters` change, the last answer stays on the screen. The one that `isPulse`
 * shows whether the page is live: it goes on in a hidden tab, gives up soon, and reports that behind a dialog too.
 */
export function useLive<Answer>(path: string, parameters: Parameters = {}, { isPulse = false } = {}) {
  const given = Object.entries(parameters).flatMap(([key, value]) => (value ? [[key, String(value)]] : []));
  const search = new URLSearchParams(given).toString();
  const { data, error } = useQuery<Answer, RequestError>({
    queryKey: [path, search],
    async queryFn() {
      const start = performance.now();
      const signal = isPulse ? AbortSignal.timeout(PULSE_TIMEOUT_MS) : undefined;
      const answer = await request<Answer>(search ? `${path}?${search}` : path, undefined, signal);
      durations.set(path, [performance.now() - start, durations.get(path)?.[0] ?? 0]);
      return answer;
    },
    placeholderData: (earlier, query) => (query?.queryKey[0] === path ? earlier : undefined),
    refetchInterval: () => pauseAfter(path),
    refetchIntervalInBackground: isPulse,
  });

  const latest = { address: `${path}?${search}`, data, error };
  const shown = useRef(latest);
  const isStill = useIsStill();
  if (!isStill || shown.current.address !== latest.address || shown.current.data === undefined) shown.current = latest;
  return isPulse ? { ...shown.current, error } : shown.current;
}

/** Whether it is done or refused, all views are brought up to date before it ends. */
export function useAction<Body extends object>(id: string, verb: "approve" | "reject" | "amend" | "run" | "prepare") {
  return useMutation<object, RequestError, Body>({
    mutationFn: (body) => request(`/tasks/${id}/${verb}`, body),
    onSettled: () => queries.invalidateQueries(),
  });
}
