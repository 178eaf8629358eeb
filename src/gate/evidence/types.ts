/** How much a piece of evidence claims, weakest first: that something is offered, was seen, or cannot be got around. */
export type EvidenceLevel = 'advertised' | 'observed' | 'enforced';

/** Who says so, weakest first: the program itself, the host that watched it, or the host that confined it. */
export type EvidenceOrigin = 'self_reported' | 'host_observed' | 'host_enforced';

/** Exactly what is to run, and where. */
export interface EvidenceSubject {
  /** The hex SHA-256 of the executable. */
  readonly executable: string;
  /** The arguments, or a hex SHA-256 that stands for them. */
  readonly command: string | readonly string[];
  /** Such as `linux`. Evidence must name the same one, or likewise none. */
  readonly platform?: string | undefined;
  /** The run of checks that the evidence must come from. Evidence must name the same one, or likewise none. */
  readonly probe?: string | undefined;
}

/** The outcome of one check. */
export interface Evidence extends Omit<EvidenceSubject, 'command'> {
  /** The name of the requirement that it is about. */
  readonly requirement: string;
  /** What the check found. */
  readonly outcome: 'pass' | 'fail' | 'unsupported';
  /** How much it claims. */
  readonly level: EvidenceLevel;
  /** Who says so. */
  readonly origin: EvidenceOrigin;
  /** As in the subject. Left out only under a requirement with `freshThrough`. */
  readonly command?: EvidenceSubject['command'] | undefined;
  /** When a pass begins to count, in milliseconds. Left out only under a requirement with `freshThrough`. */
  readonly issuedAt?: number | undefined;
  /** When a pass stops counting. A failure never does. */
  readonly expiresAt?: number | undefined;
  /** What enforces it, such as `cgroup`. */
  readonly mechanism?: string | undefined;
  /** The value that the check asked for, such as a model's name. */
  readonly requested?: string | undefined;
  /** The value that it saw. */
  readonly observed?: string | undefined;
}

/** One thing that evidence must show. */
export interface Requirement {
  /** Unique among the requirements. */
  readonly name: string;
  /** The least that counts, for level and origin alike. With `optional`, only evidence against it matters. */
  readonly level: 'optional' | 'observed' | 'enforced';
  /** The mechanisms that count, by platform. On a platform that is not listed, none does. */
  readonly mechanisms?: Readonly<Record<string, readonly string[]>> | undefined;
  /** The value that must have been both requested and observed. */
  readonly value?: string | undefined;
  /** Another requirement, whose fresh evidence vouches for this one's. That may then omit times, command and platform. */
  readonly freshThrough?: string | undefined;
}

/** What `checkEvidence` judges. */
export interface EvidenceInput {
  /** Exactly what is to run, and where. */
  readonly subject: EvidenceSubject;
  /** In the order in which to report them. At least one must not be optional. */
  readonly requirements: readonly Requirement[];
  /** In any order; at most 10,000. */
  readonly evidence: readonly Evidence[];
  /** The time, in milliseconds. */
  readonly now: number;
  /** The platforms on which the subject may run. Defaults to any. */
  readonly platforms?: readonly string[] | undefined;
  /** The longest life that evidence may give itself. Defaults to 15 minutes. */
  readonly maxLifetimeMs?: number | undefined;
}

/** Why a requirement is not met. Where several apply, the first of this list is given. */
export type EvidenceCode =
  | 'failed'
  | 'mismatch'
  | 'unsupported'
  | 'conflicting'
  | 'expired'
  | 'not_yet_valid'
  | 'unknown'
  | 'insufficient_evidence'
  | 'untrusted_origin'
  | 'mechanism_insufficient';

/** How one requirement stands. */
export interface RequirementFinding {
  /** The requirement's name. */
  readonly name: string;
  /** `satisfied`, `not_required`, or why it is not met. */
  readonly status: EvidenceCode | 'satisfied' | 'not_required';
  /** The highest level among fresh passes, whoever claims it, or `null`. */
  readonly highestLevel: EvidenceLevel | null;
  /** How much evidence was about something else, counted under the first field that differs. */
  readonly ignored: Readonly<Record<keyof EvidenceSubject, number>>;
}

/** One reason for a no. */
export interface EvidenceReason {
  /** The requirement's name, or `null` for a platform that is not supported. */
  readonly requirement: string | null;
  /** Stable across releases. */
  readonly code: EvidenceCode;
  /** The same, as a sentence. */
  readonly message: string;
}

/** Whether the evidence is consistent with the requirements. It is no permission to run anything. */
export interface EvidenceReport {
  /** Whether there is no reason against. */
  readonly satisfied: boolean;
  /** Every reason against: the platform first, then in the order of the requirements. */
  readonly reasons: readonly EvidenceReason[];
  /** One for each requirement, in order. */
  readonly findings: readonly RequirementFinding[];
}
