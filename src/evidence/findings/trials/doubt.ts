import type { Check } from "../../../config/config.ts";
import type { WantedState } from "../../../tree/scratch/copy.ts";
import type { Starter, Trial } from "../../checks/in-copy.ts";
import type { Finding } from "../findings.ts";

/** A change without which a check might fail. A trial in the scratch copy takes it back, to see. */
export interface Doubt {
  readonly check: Check;
  readonly kind: "expectation" | "suppression";
  /** What is said if there can be no trial. */
  readonly byText: readonly Finding[];
  readonly state: Pick<WantedState, "earlier" | "rewritten">;
  /** By default the whole check runs. */
  readonly start?: Starter;
  /** Set if the check has nothing to run for it. */
  readonly isIdle?: boolean;
  /** `control` is the same run on the present files, in the same copy. */
  findingsIn(trial: Trial, control: Trial): readonly Finding[];
}
