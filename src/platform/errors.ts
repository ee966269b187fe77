/** A fault in what the user gave us. Its message is complete: it is shown with no stack trace. */
export class InputError extends Error {
  override readonly name = 'InputError';
}

/** An `InputError` that names the file and the cause. */
export function fileError(path: string, cause: unknown): InputError {
  return cause instanceof InputError
    ? cause
    : new InputError(`${path}: ${describeError(cause)}`, { cause });
}

const SYSTEM_ERRORS: Readonly<Record<string, string>> = {
  ENOENT: 'no such file or folder',
  EACCES: 'permission denied',
  EPERM: 'permission denied',
  EEXIST: 'a file of this name is in the way',
  EISDIR: 'this is a folder, not a file',
  ENOTDIR: 'a part of this path is a file, not a folder',
  ENOSPC: 'the disk is full',
  EDQUOT: 'the disk quota is used up',
  EFBIG: 'the file would be larger than this system allows',
  EROFS: 'the file system is read-only',
};

export function errorCode(error: unknown): string | undefined {
  return error instanceof Error && 'code' in error ? String(error.code) : undefined;
}

export function describeError(error: unknown): string {
  return (
    SYSTEM_ERRORS[errorCode(error) ?? ''] ??
    (error instanceof Error ? error.message : String(error))
  );
}

/** Runs `work`, and names `path` in whatever it throws. */
export function atPath<T>(path: string, work: () => T): T {
  try {
    return work();
  } catch (error) {
    throw fileError(path, error);
  }
}

/** Ends a sentence about a line or a value. */
export const NOT_UTF8 = 'is not UTF-8. Save the file as UTF-8';
