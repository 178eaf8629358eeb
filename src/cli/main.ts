import { dispatch } from './dispatch.js';
import { asProcess } from './execute.js';

asProcess(dispatch);
