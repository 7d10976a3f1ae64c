/** The project's facts on a remote: one ref, whose tree has a signed batch of records for each time that some were shared. */

import { signerAt } from "../../config/device.ts";
import { doubtAbout, listedKeys } from "../../config/keys.ts";
import { takeBatch, unsharedBatch } from "../../facts/exchange.ts";
import { messageOf } from "../../text/errors.ts";
import { git } from "../../workspace/git.ts";
import { commitTree } from "../commit.ts";
import { readBlob } from "../git.ts";
import { type Clone, untilPushed } from "./exchange.ts";
import { FACTS } from "./remote.ts";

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
  let [received, sent] = [0, false];

  await untilPushed(remote, ["facts"], async (refs) => {
    const parent = refs.get(FACTS)?.commit;
    const listed = parent ? `${git(root, ["ls-tree", parent])}\n` : "";
    const taken = batchesIn(listed).flatMap((blob) => {
      const bytes = readBlob(root, blob) ?? Buffer.alloc(0);
      try {
        received += takeBatch(database, bytes, doubt);
        return [bytes];
      } catch (error) {
        // A batch stays on the remote for good, and so would the complaint.
        if (!revoked.some(({ device }) => bytes.subarray(0, bytes.indexOf("\n")).includes(device)))
          refusals.add(messageOf(error));
        return [];
      }
    });

    const signer = signerAt(home);
    const batch = signer && unsharedBatch(database, signer, taken, doubt);
    const blob = batch && git(root, ["hash-object", "-w", "--stdin"], { input: batch });
    if (!blob || listed.includes(blob)) return undefined;

    const tree = git(root, ["mktree"], {
      input: `${listed}100644 blob ${blob}\t${Date.now()}-${blob}.json\n`.trimStart(),
    });
    const refusal = await remote.push([[commitTree(root, tree, parent ? [parent] : [], "Share facts\n"), FACTS]]);
    sent = refusal === undefined;
    return refusal;
  });
  return { received, sent, refusals: [...refusals] };
}
