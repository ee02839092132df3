"""Names for the array types that pass between the layers."""

from typing import Any, TypeAlias

import numpy as np
from numpy.typing import NDArray

Bytes: TypeAlias = NDArray[np.uint8]
Flags: TypeAlias = NDArray[np.bool_]
Ints: TypeAlias = NDArray[Any]  # int64, unless a narrower type is worth the trouble
Packed: TypeAlias = NDArray[Any]  # positions, one an element; the dtype tells the game
