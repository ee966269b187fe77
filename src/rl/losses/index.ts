import { cispoLoss } from './cispo';
import { gspoLoss } from './gspo';
import type { TokenLoss } from './policy-loss';
import { vanillaLoss } from './vanilla';

/** The policy losses, by the name that a step file records. */
export const POLICY_LOSSES: ReadonlyMap<string, TokenLoss> = new Map([
  ['vanilla', vanillaLoss],
  ['gspo', gspoLoss],
  ['cispo', cispoLoss],
]);
