import type { ConsoleLine } from '../log-readers';
import { stripInterleavedOutput } from './ray-output';
import { isObject, type JsonObject } from '../../platform/json';
import { parsePython } from '../../platform/python-literals';

const START = /^\{'(actor_rollout_ref|algorithm)': \{/;
const NEXT_ITEM = /^( +['"{[\d-]| +(None|True|False)|'\w+': |\s*$)/;
const MAX_LINES = 20_000;

/**
 * Gathers the config that verl prints with pprint. Other output can come between its lines, and Ray
 * can break a line anywhere. A whole line ends in a comma, and the next is indented.
 */
export class ConfigCollector {
  private pieces: string[] = [];
  private source = '';
  private midLine = false;

  /** Returns the config when its last line comes. */
  add({ source, text }: ConsoleLine): JsonObject | undefined {
    if (START.test(text)) {
      this.pieces = [];
      this.source = source;
    } else if (
      this.pieces.length === 0 ||
      source !== this.source ||
      !(this.midLine || NEXT_ITEM.test(text))
    )
      return undefined;
    const piece = stripInterleavedOutput(text);
    this.pieces.push(piece);
    if (piece !== '') this.midLine = !piece.endsWith(',');
    const config = piece.trimEnd().endsWith('}') ? parsePython(this.pieces.join('')) : undefined;
    if (isObject(config) || this.pieces.length > MAX_LINES) this.pieces = [];
    return isObject(config) ? config : undefined;
  }

  /** Returns whether a config had begun and never became whole. */
  abandon(): boolean {
    return this.pieces.splice(0).length > 0;
  }
}
