export const CONTRACT_KINDS = [
  "openapi",
  "protobuf",
  "graphql",
  "thrift",
  "database",
  "events",
  "state-machine",
  "transaction",
] as const;

export type ContractKind = (typeof CONTRACT_KINDS)[number];

/** A named part of a contract. Lines count from 1, and `endLine` is its last. */
export interface Declaration {
  readonly kind: ContractKind;
  /** In the contract's own terms: table, column, message, field, operation, event and so on. */
  readonly what: string;
  readonly name: string;
  readonly parent?: string;
  readonly line: number;
  readonly endLine: number;
}

/** A declaration as a reader finds it, by offsets. `end` is just past it. */
export interface Found extends Omit<Declaration, "line" | "endLine"> {
  readonly start: number;
  readonly end: number;
}
