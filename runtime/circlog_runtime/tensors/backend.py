"""What the shared code needs from a library of arrays."""

import math
from typing import TYPE_CHECKING, Any, Protocol

from numpy.typing import NDArray

if TYPE_CHECKING:
    from circlog_runtime.tensors.passes import Passes

Tensor = Any
"""An array of NumPy, PyTorch or JAX. Its first axis is for the cases."""


class Backend(Protocol):
    xp: Any
    """The module `numpy`, `torch` or `jax.numpy`."""
    steepest: float
    """Where the logarithm of a gradient stops, since an infinite one would soon be NaN."""

    def constant(self, array: NDArray[Any]) -> Tensor:
        """An array that never changes, on the inputs' device, and if real in their precision."""

    def run(self, passes: "Passes", logs: Tensor, slopes: bool) -> tuple[Tensor, Tensor]:
        """Evaluate the passes for each row."""


def steepest_for(largest: float) -> float:
    """From the largest number of the gradients' type."""
    return math.log(largest) - 1
