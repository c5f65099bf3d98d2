"""Exact arithmetic on vectors modulo the prime 2³¹ - 1. Every number lies in 0 … PRIME - 1."""

from gaussgraph.arrays import Ints
from gaussgraph.runtime.compiled import kernel

PRIME = 2**31 - 1


@kernel
def add_multiple(row: Ints, factor: int, other: Ints, width: int) -> None:
    """Add `factor` times `other` to the first `width` places of `row`."""
    for k in range(width):
        # The masks change nothing, but tell the compiler that 32-bit vector products will do.
        total = row[k] + (factor & PRIME) * (other[k] & PRIME)
        total = (total & PRIME) + (total >> 31)
        row[k] = total - PRIME if total >= PRIME else total


@kernel
def dot(row: Ints, other: Ints, width: int) -> int:
    total = 0
    for k in range(width):
        product = (row[k] & PRIME) * (other[k] & PRIME)
        total += (product & PRIME) + (product >> 31)
    return total % PRIME


@kernel
def negative_inverse(value: int) -> int:
    """-1/value, by Euclid's algorithm."""
    a, b, x, y = value, PRIME, 1, 0
    while b:
        quotient = a // b
        a, b, x, y = b, a - quotient * b, y, x - quotient * y
    return -x % PRIME
