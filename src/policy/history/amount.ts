/** An exact amount, as a count of 10⁻¹⁸ths. Sums of money must not drift, as three times 0.1 does in floating point. */
export type Amount = bigint;

const DECIMALS = 18;
const ONE: Amount = 10n ** BigInt(DECIMALS);

/** The amount that a finite number spells in decimal. A negative number counts as 0, and finer digits round up. */
export function amountOf(value: number): Amount {
  if (value <= 0) return 0n;
  if (Number.isSafeInteger(value)) return BigInt(value) * ONE;
  const [mantissa = '', exponent] = value.toExponential().split('e');
  const digits = mantissa.replace('.', '');
  const shift = Number(exponent) - (digits.length - 1) + DECIMALS;
  if (shift >= 0) return BigInt(digits) * 10n ** BigInt(shift);
  const divisor = 10n ** BigInt(-shift);
  return (BigInt(digits) + divisor - 1n) / divisor;
}

/** An amount in decimal, with no trailing zeros. */
export function showAmount(amount: Amount): string {
  const fraction = (amount % ONE).toString().padStart(DECIMALS, '0').replace(/0+$/, '');
  return `${amount / ONE}${fraction && `.${fraction}`}`;
}
