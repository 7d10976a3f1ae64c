import * as z from "zod";
import { Integer } from "./place.ts";

const text = z.string().nullish();
const number = Integer.nullish();
const Strings = z.record(z.string(), z.object({ text })).nullish();
const Fingerprints = z.record(z.string(), z.string()).nullish().catch(undefined);

const ArtifactLocation = z.object({ uri: text, uriBaseId: text, index: number });
export type ArtifactLocation = z.infer<typeof ArtifactLocation>;

const Region = z.object({
  startLine: number,
  startColumn: number,
  endLine: number,
  endColumn: number,
  charOffset: number,
  byteOffset: number,
  snippet: z.object({ text }).nullish(),
});
export type Region = z.infer<typeof Region>;

const Component = z.object({
  name: text,
  globalMessageStrings: Strings,
  rules: z.array(z.object({ id: text, messageStrings: Strings })).nullish(),
});
export type Component = z.infer<typeof Component>;

const PhysicalLocation = z.object({
  artifactLocation: ArtifactLocation.nullish(),
  region: Region.nullish(),
  contextRegion: Region.nullish(),
});

export const SarifResult = z.object({
  ruleId: text,
  ruleIndex: number,
  rule: z.object({ id: text, index: number, toolComponent: z.object({ index: number }).nullish() }).nullish(),
  kind: text,
  baselineState: text,
  suppressions: z.array(z.object({ status: text })).nullish(),
  message: z.object({ text, markdown: text, id: text, arguments: z.array(z.string()).nullish() }),
  locations: z.array(z.object({ physicalLocation: PhysicalLocation.nullish() })).nullish(),
  correlationGuid: text,
  fingerprints: Fingerprints,
  partialFingerprints: Fingerprints,
});
export type SarifResult = z.infer<typeof SarifResult>;

const Notifications = z
  .array(z.object({ level: text }))
  .nullish()
  .catch(undefined);
const Invocation = z.object({
  executionSuccessful: z.boolean().nullish(),
  toolExecutionNotifications: Notifications,
  toolConfigurationNotifications: Notifications,
});

const Run = z.object({
  tool: z.object({ driver: Component.nullish(), extensions: z.array(Component).nullish() }).nullish(),
  originalUriBaseIds: z.record(z.string(), ArtifactLocation).nullish(),
  artifacts: z.array(z.object({ location: ArtifactLocation.nullish() })).nullish(),
  versionControlProvenance: z.array(z.object({ revisionId: text, mappedTo: ArtifactLocation.nullish() })).nullish(),
  invocations: z.array(Invocation).nullish().catch(undefined),
  /** Parsed one by one, so that a bad result costs only itself. */
  results: z.array(z.unknown()).nullish(),
});
export type SarifRun = z.infer<typeof Run>;

export const Log = z.object({ runs: z.array(Run) });
