export {
  type Admission,
  type AdmissionCode,
  type AdmissionOptions,
  type AdmissionRequest,
  type AdmitOptions,
  type Admitter,
  createAdmission,
  type Ticket,
} from './admission.js';
export type { Turn, TurnLimits, TurnOptions, TurnUsage } from './turn.js';
