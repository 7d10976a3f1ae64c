import { opencodeSetup } from "../opencode/setup.ts";
import { piSetup } from "../pi/setup.ts";
import type { PluginHost } from "./setup.ts";

export const PLUGIN_HOSTS: readonly PluginHost[] = [opencodeSetup, piSetup];
