export { type Offer, offersFor } from './offers.js';
