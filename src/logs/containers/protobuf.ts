import { PbfReader } from 'pbf';

/** Reads the fields that it has a handler for, by their numbers, and skips the rest. */
export type Fields = Readonly<Partial<Record<number, (pbf: PbfReader) => unknown>>>;

const dispatch = (field: number, fields: Fields, pbf: PbfReader): void => void fields[field]?.(pbf);

export function readMessage(bytes: Uint8Array, fields: Fields): void {
  new PbfReader(bytes).readFields(dispatch, fields);
}

export function readNested(pbf: PbfReader, fields: Fields): void {
  pbf.readMessage(dispatch, fields);
}
