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
export { createTurn, type Turn, type TurnLimits, type TurnOptions, type TurnUsage } from './turn.js';
