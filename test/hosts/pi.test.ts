import { piAbilities } from "../../src/hosts/pi/abilities.ts";
import { conformance } from "../kit/conformance.ts";
import { startPi } from "./pi.ts";

conformance(piAbilities, startPi);
