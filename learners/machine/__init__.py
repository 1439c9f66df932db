"""Code that is written once, in Python, and runs either as it stands or compiled by Numba.

`@compiled` marks a function, or a class whose instances are *parts*. A part's attributes that are arrays, numbers or
other parts can be read by its compiled methods. `bind` turns a function of parts into a call to machine code.
"""

from learners.machine.callbacks import Callback, call_back
from learners.machine.kernels import bind, binder, kernel, on_compile
from learners.machine.parts import Fixed, arrays_of, compiled, grow, is_compiled, parts_of
from learners.machine.primitives import as_tuple, rarely, unsigned, whole, window

__all__ = [
    "Callback",
    "Fixed",
    "arrays_of",
    "as_tuple",
    "bind",
    "binder",
    "call_back",
    "compiled",
    "grow",
    "is_compiled",
    "kernel",
    "on_compile",
    "parts_of",
    "rarely",
    "unsigned",
    "whole",
    "window",
]
