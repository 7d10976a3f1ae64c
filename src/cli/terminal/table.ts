import type { Table } from "../../replay/figures.ts";

/** The first column is text, and so is the last if `endsInText`. The others are numbers. */
export function aligned(table: Table, endsInText = false): string[] {
  const widths = (table[0] ?? []).map((_, column) =>
    table.reduce((widest, row) => Math.max(widest, row[column]?.length ?? 0), 0),
  );
  const pad = (cell: string, column: number) => {
    if (endsInText && column === widths.length - 1) return cell;
    return column === 0 ? cell.padEnd(widths[0] ?? 0) : cell.padStart(widths[column] ?? 0);
  };
  return table.map((row) => row.map(pad).join("  "));
}
