import type * as schema from "./definition-schema.ts";
import type { Infer } from "./infer.ts";

/** What a person asked for. */
export type TaskRequest = Infer<typeof schema.request>;

export type Criterion = Infer<typeof schema.criterion>;
