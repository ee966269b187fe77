// What the sections of the schema are built from.
import * as z from 'zod';

export const MAX_RESPONSE_LENGTH = 32_768;
/** The built-in models' 64 positions, less the longest prompt of `sums`. */
export const MAX_BUILT_IN_RESPONSE = 56;

export const count = (max: number): z.ZodInt => z.int().min(1).max(max);

/** src/config/paths.ts lists the keys that hold one. */
export const path = (): z.ZodString => z.string().min(1);

export const optionalPath = (about: string): z.ZodDefault<z.ZodNullable<z.ZodString>> =>
  path().nullable().default(null).describe(about);

export const flag = (initial: boolean, about: string): z.ZodDefault<z.ZodBoolean> =>
  z.boolean().default(initial).describe(about);
