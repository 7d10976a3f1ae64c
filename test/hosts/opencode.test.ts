import { opencodeAbilities } from "../../src/hosts/opencode/abilities.ts";
import { conformance } from "../kit/conformance.ts";
import { startOpenCode } from "./opencode.ts";

conformance(opencodeAbilities, startOpenCode);
