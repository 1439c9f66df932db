"""Numbers with an exponent of their own, for products of importance ratios that no float could hold."""

from learners.machine import compiled

_BASE = 2.0**256
_PAST_ANY_FLOAT = 9


@compiled
def times(digits: float, exponent: int, factor: float) -> tuple[float, int]:
    """Multiply digits·BASE^exponent by a factor. Scaling by a power of two loses nothing."""
    digits *= factor
    if digits > _BASE:
        return digits / _BASE, exponent + 1
    if 0.0 < digits < 1.0 / _BASE:
        return digits * _BASE, exponent - 1
    return digits, exponent


@compiled
def narrow(digits: float, exponent: int) -> float:
    """Return digits·BASE^exponent as a float, which may be 0 or infinite."""
    for _ in range(min(abs(exponent), _PAST_ANY_FLOAT)):
        digits *= _BASE if exponent > 0 else 1.0 / _BASE
    return digits
