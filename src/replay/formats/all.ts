import type { RecordingFormat } from "../../hosts/recordings/recording.ts";
import { ATIF } from "./atif.ts";
import { MINI_V1, MINI_V2 } from "./mini.ts";
import { OPENHANDS } from "./openhands.ts";
import { SWE_AGENT } from "./swe-agent.ts";

/** The harnesses of benchmarks and papers, which holdstrue knows only by their recordings. */
export const RESEARCH_FORMATS: readonly RecordingFormat[] = [ATIF, MINI_V1, MINI_V2, SWE_AGENT, OPENHANDS];
