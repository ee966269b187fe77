// TensorBoard's event files: each record is an Event, in protobuf.

import type { PbfReader } from 'pbf';
import { logReaders } from '../../frameworks';
import type { Log } from '../log';
import type { Format } from './format';
import { followRecords } from './framed';
import { readMessage, readNested } from './protobuf';
import { ScalarEvents } from './scalar-events';
import { hasRecordHeader, takeRecords } from './tf-records';

const FLOAT = 1;
const DOUBLE = 2;

/** A text, or a number if the tensor holds just one. */
function readTensor(pbf: PbfReader): number | string | undefined {
  const numbers: number[] = [];
  const tensor: { type?: number; content?: Buffer; text?: string } = {};
  readNested(pbf, {
    1: () => (tensor.type = pbf.readVarint()),
    4: () => (tensor.content = Buffer.from(pbf.readBytes())),
    5: () => pbf.readPackedFloat(numbers),
    6: () => pbf.readPackedDouble(numbers),
    7: () => pbf.readPackedVarint(numbers, true),
    8: () => (tensor.text = pbf.readString()),
    10: () => pbf.readPackedVarint(numbers, true),
  });
  const { type, content, text } = tensor;
  if (type === FLOAT && content?.length === 4) return content.readFloatLE();
  if (type === DOUBLE && content?.length === 8) return content.readDoubleLE();
  return numbers.length === 1 ? numbers[0] : text;
}

interface Event {
  time: number;
  step: number;
  readonly values: [tag: string, value: number | string][];
}

function readEvent(bytes: Uint8Array): Event {
  const event: Event = { time: NaN, step: 0, values: [] };
  const readValue = (pbf: PbfReader): void => {
    const found: { tag: string; value?: number | string | undefined } = { tag: '' };
    readNested(pbf, {
      1: () => (found.tag = pbf.readString()),
      2: () => (found.value = pbf.readFloat()),
      8: () => (found.value = readTensor(pbf)),
    });
    if (found.value !== undefined) event.values.push([found.tag, found.value]);
  };
  readMessage(bytes, {
    1: (pbf) => (event.time = pbf.readDouble()),
    2: (pbf) => (event.step = pbf.readVarint(true)),
    5: (pbf) => readNested(pbf, { 1: readValue }),
  });
  return event;
}

const TEXT_READERS = logReaders('readText');

function addText(log: Log, step: number, tag: string, text: string): void {
  for (const readText of TEXT_READERS) log.take(readText(tag, text, step));
}

/** A writer adds one event per value. Consecutive events with the same step form a record. */
class RecordBuilder {
  private current: { step: number; time: number; values: [string, number][] } | undefined;
  private lastStep: number | undefined;

  constructor(private readonly log: Log) {}

  add({ step, time, values }: Event): void {
    for (const [tag, value] of values) {
      if (typeof value === 'string') addText(this.log, step, tag, value);
      else this.addScalar(step, time, tag, value);
    }
  }

  readonly addScalar = (step: number, time: number, tag: string, value: number): void => {
    if (step < 0) return;
    if (this.current?.step !== step) this.flush();
    (this.current ??= { step, time, values: [] }).values.push([tag, value]);
    if (tag === 'train/train_runtime') this.log.ending = { status: 'finished' };
  };

  flush(): void {
    if (!this.current) return;
    const { step, time, values } = this.current;
    this.log.record(step, values, time);
    // This continues a record that the previous read had only partly seen.
    if (step === this.lastStep) this.log.metrics.records--;
    this.current = undefined;
    this.lastStep = step;
  }
}

export const tensorBoard: Format = {
  id: 'tensorboard',
  description: 'a TensorBoard event file',
  mayBe: ({ bytes }) => hasRecordHeader(bytes),
  open(log) {
    log.recognised = true;
    const builder = new RecordBuilder(log);
    const scalars = new ScalarEvents(builder.addScalar);
    const take = takeRecords(log.faults, (view, bytes, start, end) => {
      if (!scalars.read(view, bytes, start, end))
        builder.add(readEvent(bytes.subarray(start, end)));
    });
    return followRecords(log, take, () => builder.flush());
  },
};
