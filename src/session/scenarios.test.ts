import { scene } from "../../test/kit/agent.ts";
import { testFor } from "../../test/kit/conformance.ts";
import { ledgerScenarios } from "../../test/kit/scenarios.ts";
import { claudeAbilities } from "../hosts/claude/abilities.ts";

ledgerScenarios(scene, testFor(claudeAbilities));
