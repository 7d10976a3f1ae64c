import { geminiAbilities } from "../../src/hosts/gemini/abilities.ts";
import { conformance } from "../kit/conformance.ts";
import { startGemini } from "./gemini.ts";

conformance(geminiAbilities, startGemini);
