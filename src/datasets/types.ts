/**
 * One row of a dataset. The cells of a CSV or TSV file are text, and the fields of a JSON row keep their types.
 *
 * @example
 * const rows: DatasetRow[] = await readDataset(new URL("rows.csv", import.meta.url));
 */
export interface DatasetRow {
  /** The `id` column, or else a digest of the row. It stays the same when other rows are added, moved or removed. */
  id: string;
  // oxlint-disable-next-line typescript/no-explicit-any -- A field goes into a case's options without a cast.
  [column: string]: any;
}

export interface PlacedRow<Fields = Record<string, unknown>> {
  fields: Fields;
  /** Where its author finds the row, such as `row 7`. */
  place: string;
}

/** What is wrong with a dataset. The message follows the file's name and the place, if there is one. */
export class DatasetFault extends Error {
  readonly place: string | undefined;

  constructor(place: string | undefined, message: string) {
    super(message);
    this.place = place;
  }
}
