export { checkEvidence } from './check.js';
export { checkStage, type StagePolicy, type StageWidening, type WidenedStage } from './stage.js';
export type {
  Evidence,
  EvidenceCode,
  EvidenceInput,
  EvidenceLevel,
  EvidenceOrigin,
  EvidenceReason,
  EvidenceReport,
  EvidenceSubject,
  Requirement,
  RequirementFinding,
} from './types.js';
