/** What would let an agent speak to Temporal as its worker or its person. */
const CREDENTIALS = /^TEMPORAL_(API_KEY|TLS_CLIENT_|GRPC_META_|CODEC_AUTH)/;

/** Call it once the credentials are read. No process that starts from then on inherits them, be it a worker's agent or a planner. */
export function forgetCredentials(env: NodeJS.ProcessEnv): void {
  for (const name of Object.keys(env)) if (CREDENTIALS.test(name)) delete env[name];
}
