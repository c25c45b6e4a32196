/** Between protobufjs's 64-bit integers, which are two 32-bit halves, and JavaScript's. */
import type Long from 'long';

type WireInteger = number | Pick<Long, 'low' | 'high'>;

export function toBigInt(value: WireInteger): bigint {
  return typeof value === 'number' ? BigInt(value) : (BigInt(value.high) << 32n) | BigInt(value.low >>> 0);
}

export function toNumber(value: WireInteger): number {
  return typeof value === 'number' ? value : value.high * 2 ** 32 + (value.low >>> 0);
}

/** The encoder reads only the two halves of a Long. */
export function fromBigInt(value: bigint): Long {
  return { low: Number(BigInt.asIntN(32, value)), high: Number(BigInt.asIntN(32, value >> 32n)) } as Long;
}
