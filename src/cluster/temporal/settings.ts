import { loadClientConnectConfig } from "@temporalio/envconfig";
import { messageOf } from "../../text/errors.ts";
import { plain } from "../../text/plain.ts";
import { redact } from "../../text/secrets.ts";
import { forgetCredentials } from "../credentials.ts";
import type { TemporalTarget } from "../sdk.ts";

/** Connects with the namespace, TLS and API key of Temporal's variables and config file. */
export async function connectTo<Connection>(
  { address, namespace }: TemporalTarget,
  connect: (options: ReturnType<typeof loadClientConnectConfig>["connectionOptions"]) => Promise<Connection>,
): Promise<{ connection: Connection; namespace: string }> {
  try {
    const settings = loadClientConnectConfig();
    forgetCredentials(process.env);
    const connection = await connect({ ...settings.connectionOptions, address });
    return { connection, namespace: namespace ?? settings.namespace ?? "default" };
  } catch (error) {
    throw troubleAt(address, error);
  }
}

export function troubleAt(address: string, error: unknown): Error {
  const cause = error instanceof Error && error.cause instanceof Error ? `: ${error.cause.message}` : "";
  const reason = plain(redact(`${messageOf(error)}${cause}`), 400).replace(/\.$/, "");
  return new Error(`Could not use Temporal at ${address}: ${reason}. Check the address and the TEMPORAL_ settings.`);
}
