// Stands in for node:crypto in the hook, which seldom hashes and would load it at every start.
import type * as crypto from 'node:crypto';

const load = (): typeof crypto => process.getBuiltinModule('node:crypto');

export const hash = (algorithm: string, data: crypto.BinaryLike): string => load().hash(algorithm, data);
export const randomUUID = (): string => load().randomUUID();
