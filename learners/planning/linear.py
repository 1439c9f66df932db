"""The values of a chain, as the solution of (I − γP)·V = r."""

import numpy as np

from learners.arrays import Floats
from learners.errors import Failure
from learners.planning.dynamics import Dynamics

DENSE_STATES = 1_000
"""Up to here a dense solve takes less time than importing SciPy does."""
_KRYLOV_STEPS = 100


class ChainSolver:
    """Solves one policy's chain after another.

    Where states mix quickly, a Krylov method needs few steps and a factorisation fills up. Where they mix slowly, as on
    a grid, it is the other way round. So the first is used until it fails, and the second from then on.
    """

    def __init__(self) -> None:
        self.factorises = False

    def values(self, chain: Dynamics, guess: Floats) -> Floats:
        try:
            return _dense(chain) if chain.states <= DENSE_STATES else self._sparse(chain, guess)
        except (np.linalg.LinAlgError, RuntimeError):
            raise Failure("Episodes last too long for floating point to tell them from endless. Lower gamma.") from None

    def _sparse(self, chain: Dynamics, guess: Floats) -> Floats:
        from scipy import sparse

        onward = sparse.csr_array((chain.gamma * chain.chance, chain.next_state, chain.first_row), (chain.states,) * 2)
        system = sparse.eye_array(chain.states, format="csr") - onward
        values = guess
        # A second round starts from the true residual, from which the method's own account of it drifts.
        for _ in range(0 if self.factorises else 3):
            left = chain.reward - system @ values
            if (size := abs(left).max()) > chain.rounding(values):
                values = (
                    values + size * sparse.linalg.bicgstab(system, left / size, rtol=1e-8, maxiter=_KRYLOV_STEPS)[0]
                )
            remains = abs(chain.reward - system @ values).max()
            if remains <= chain.rounding(values):
                return values
            if not remains < size / 100:
                break
        self.factorises = True
        factors = sparse.linalg.splu(system.tocsc())
        values = factors.solve(chain.reward)
        return values + factors.solve(chain.reward - system @ values)


def onward_matrix(chain: Dynamics) -> Floats:
    """Return γP as a dense matrix."""
    matrix = np.zeros((chain.states, chain.states))
    np.add.at(matrix, (chain.row_choice, chain.next_state), chain.gamma * chain.chance)
    return matrix


def _dense(chain: Dynamics) -> Floats:
    return np.asarray(np.linalg.solve(np.eye(chain.states) - onward_matrix(chain), chain.reward), float)
