import * as z from 'zod';
import { digestOf } from '../../core/digest.js';
import { invalid, parse } from './parse.js';
import type { EvidenceInput, EvidenceLevel, EvidenceOrigin } from './types.js';

/** Weakest first. */
export const LEVELS = ['advertised', 'observed', 'enforced'] as const satisfies EvidenceLevel[];

/** Weakest first. Each is the least that can back the level at the same place. */
export const ORIGINS = ['self_reported', 'host_observed', 'host_enforced'] as const satisfies EvidenceOrigin[];

function buildSchema(): z.ZodType<EvidenceInput> {
  const word = z.string().min(1);
  const hash = z.hash('sha256').toLowerCase();
  const command = z
    .union([hash, z.array(z.string())])
    .transform((given) => (Array.isArray(given) ? digestOf(given) : given));
  const binding = { executable: hash, platform: word.optional(), probe: word.optional() };
  const requirement = z.strictObject({
    name: word,
    level: z.enum(['optional', 'observed', 'enforced']),
    mechanisms: z.record(word, z.array(word)).optional(),
    value: word.optional(),
    freshThrough: word.optional(),
  });
  const evidence = z.strictObject({
    ...binding,
    requirement: word,
    outcome: z.enum(['pass', 'fail', 'unsupported']),
    level: z.enum(LEVELS),
    origin: z.enum(ORIGINS),
    command: command.optional(),
    issuedAt: z.number().optional(),
    expiresAt: z.number().optional(),
    mechanism: word.optional(),
    requested: word.optional(),
    observed: word.optional(),
  });
  return z.strictObject({
    subject: z.strictObject({ ...binding, command }),
    requirements: z.array(requirement).max(1000),
    evidence: z.array(evidence).max(10_000),
    now: z.number(),
    platforms: z.array(word).optional(),
    maxLifetimeMs: z.number().positive().optional(),
  });
}

let schema: z.ZodType<EvidenceInput> | undefined;

/** A checked copy of the input, with every command as a hash. */
export function parseEvidenceInput(given: EvidenceInput): EvidenceInput {
  schema ??= buildSchema();
  const input = parse(schema, given, 'input');
  const { requirements, evidence, maxLifetimeMs = 15 * 60_000 } = input;
  const byName = new Map(requirements.map((requirement) => [requirement.name, requirement]));
  if (requirements.every(({ level }) => level === 'optional'))
    throw invalid(['input', 'requirements'], 'requires nothing');

  for (const [at, requirement] of requirements.entries()) {
    const place = ['input', 'requirements', at];
    if (byName.get(requirement.name) !== requirement) throw invalid([...place, 'name'], 'is used twice');
    if (requirement.freshThrough === undefined) continue;
    const voucher = byName.get(requirement.freshThrough);
    if (!voucher || voucher.level === 'optional' || voucher.freshThrough !== undefined)
      throw invalid([...place, 'freshThrough'], 'must name a requirement that is neither optional nor vouched for');
  }

  for (const [at, { requirement: name, command, issuedAt, expiresAt }] of evidence.entries()) {
    const place = ['input', 'evidence', at];
    const requirement = byName.get(name);
    // A failure under a misspelt name must not vanish.
    if (!requirement) throw invalid([...place, 'requirement'], 'names no requirement');
    const vouched = requirement.freshThrough !== undefined;
    if (!vouched && command === undefined) throw invalid([...place, 'command'], 'is missing');
    if (vouched && issuedAt === undefined && expiresAt === undefined) continue;
    const lifetime = Number(expiresAt) - Number(issuedAt);
    if (!(lifetime > 0 && lifetime <= maxLifetimeMs))
      throw invalid([...place, 'expiresAt'], `must come after issuedAt, by at most ${maxLifetimeMs} ms`);
  }
  return input;
}
