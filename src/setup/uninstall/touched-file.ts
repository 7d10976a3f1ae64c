/** A file that has or had something of ours. */
export interface TouchedFile {
  readonly path: string;
  /** Why that stays, in words that follow the file's name. Undefined if it was taken out. */
  readonly keptBecause?: string;
}
