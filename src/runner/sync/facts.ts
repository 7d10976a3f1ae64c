/** The project's facts on a remote: one ref, whose tree has a signed batch of records for each time that some were shared. */

import { signerAt } from "../../config/device.ts";
import { doubtAbout, listedKeys } from "../../config/keys.ts";
import { takeBatch, unsharedBatch } from "../../facts/exchange.ts";
import { secretsAround } from "../../tasks/secrets/events.ts";
import { redactTexts } from "../../tasks/secrets/scan.ts";
import { messageOf } from "../../text/errors.ts";
import { git } from "../../workspace/git.ts";
import { commitTree } from "../commit.ts";
import { readBlob } from "../git.ts";
import type { Clone } from "./exchange.ts";
import { FACTS, FACTS_ID } from "./remote.ts";
import { untilPushed } from "./retry.ts";

export interface FactsExchanged {
  readonly received: number;
  readonly sent: boolean;
  readonly refusals: readonly string[];
}

/** The blobs in what `git ls-tree` has listed. */
export function batchesIn(listed: string): string[] {
  return [...listed.matchAll(/^100644 blob (\w+)\t/gm)].map(([, blob = ""]) => blob);
}

export async function exchangeFacts({ database, home, remote }: Clone): Promise<FactsExchanged> {
  const { root } = remote;
  const doubt = (device: string) => doubtAbout([device], home);
  const revoked = listedKeys(home).filter(({ trust }) => trust === "revoked");
  const refusals = new Set<string>();
  let received = 0;

  /** Returns whether the batch was taken. */
  function take(batch: Buffer): boolean {
    try {
      received += takeBatch(database, batch, doubt);
      return true;
    } catch (error) {
      // A revoked key's batch stays on the remote for good, and so would a complaint about it.
      const header = batch.subarray(0, batch.indexOf("\n"));
      if (!revoked.some(({ device }) => header.includes(device))) refusals.add(messageOf(error));
      return false;
    }
  }

  const sent = await untilPushed(remote, [FACTS_ID], async (refs) => {
    const parent = refs.get(FACTS)?.commit;
    const listed = parent ? `${git(root, ["ls-tree", parent])}\n` : "";
    const batches = batchesIn(listed).map((blob) => readBlob(root, blob) ?? Buffer.alloc(0));
    const taken = batches.filter(take);

    const signer = signerAt(home);
    const known = secretsAround(database);
    const batch = signer && unsharedBatch(database, signer, taken, doubt, (entry) => redactTexts(entry, known));
    const blob = batch && git(root, ["hash-object", "-w", "--stdin"], { input: batch });
    if (!blob || listed.includes(blob)) return false;

    const entries = `${listed}100644 blob ${blob}\t${Date.now()}-${blob}.json\n`.trimStart();
    const tree = git(root, ["mktree"], { input: entries });
    const commit = commitTree(root, tree, parent ? [parent] : [], "Share facts\n");
    await remote.push([[commit, FACTS]]);
    return true;
  });
  return { received, sent, refusals: [...refusals] };
}
