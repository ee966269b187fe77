import { asNumber, asString, isObject, parseJson, type JsonObject } from '../platform/json';
import type { LengthLimits, PreferenceLoss } from '../run/step';

/** What a step file's metadata says. */
export interface StepHeader {
  readonly version: number;
  readonly writers: number;
  readonly limits: LengthLimits;
  readonly preferenceLoss: PreferenceLoss | undefined;
  /** Where only some groups were kept: how many rollouts this writer had before. */
  readonly sampledFrom: number | undefined;
}

export function stepHeaderOf(metadata: Readonly<JsonObject>): StepHeader {
  const count = (key: string): number | undefined => {
    const value = Number(metadata[key] ?? NaN);
    return Number.isSafeInteger(value) && value >= 0 ? value : undefined;
  };
  const object = (key: string): JsonObject => {
    try {
      const value = parseJson(asString(metadata[key]) ?? '{}');
      return isObject(value) ? value : {};
    } catch {
      return {};
    }
  };
  const loss = object('preference_loss');
  const loss_type = asString(loss.loss_type);
  const beta = asNumber(loss.beta);
  return {
    version: count('version') ?? 0,
    writers: count('writers') ?? 1,
    limits: {
      cap: count('max_response_length'),
      penaltyAfter: count('overlong_after'),
      penaltyOff: metadata.overlong_penalty === 'off' || undefined,
    },
    preferenceLoss:
      loss_type === undefined || beta === undefined
        ? undefined
        : { loss_type, beta, label_smoothing: asNumber(loss.label_smoothing) ?? 0 },
    sampledFrom: asNumber(object('sampling').rollouts),
  };
}
