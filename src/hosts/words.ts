import { TAG } from "../text/plain.ts";

/**
 * The prompt that wakes an idle agent. A host may pass it off as the user's, so it has nothing that a check printed.
 * The failure itself comes as a note beside it.
 */
export const WAKE_PROMPT = `${TAG} A check has failed in the background since you stopped.`;

/** What the person sees while a stop waits. */
export const CHECKING = "holdstrue is running the checks";
