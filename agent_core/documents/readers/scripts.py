"""Which script a picture of some words is in, told by the texture of its strokes.

The recogniser skips letters that it doesn't know without a sign, so it can't tell us.
`packaging/train_scripts.py` makes the weights.
"""

import json
from functools import cache
from typing import TYPE_CHECKING, Any

from agent_core.assets import asset_text

if TYPE_CHECKING:
    from numpy.typing import NDArray

UNKNOWN = "an unknown script"
WEIGHTS = "ocr/scripts.json"
_HEIGHT, _BANDS = 24, 4
_SURE = 0.7


def ink_of(picture: "NDArray[Any]") -> "NDArray[Any]":
    """True where a grey or colour picture differs from its ground."""
    import numpy as np

    grey = picture.mean(axis=2) if picture.ndim == 3 else picture
    contrast = np.abs(grey - np.median(grey))
    ink: NDArray[Any] = contrast > max(np.percentile(contrast, 99) * 0.45, 20)
    return ink


def texture(ink: "NDArray[Any]") -> "NDArray[Any]":
    """How often each pattern of four pixels occurs, at three distances, in each band of height."""
    import numpy as np
    from PIL import Image

    rows = np.flatnonzero(ink.any(axis=1))
    ink = ink[rows[0] : rows[-1] + 1]
    size = max(ink.shape[1] * _HEIGHT // ink.shape[0], 1), _HEIGHT
    small = Image.fromarray(ink.astype(np.uint8) * 255).resize(size, Image.Resampling.BOX)
    bits = (np.asarray(small) > 100).astype(int)
    bits = np.pad(bits[:, np.convolve(bits.any(axis=0), [1, 1, 1])[1:-1] > 0], 4)
    counts = []
    for step in (1, 2, 4):
        upper, lower = bits[:-step], bits[step:]
        codes = upper[:, :-step] + 2 * upper[:, step:] + 4 * lower[:, :-step] + 8 * lower[:, step:]
        for band in np.array_split(codes, _BANDS):
            counts.append(np.bincount(band.ravel(), minlength=16) / band.size)
    found: NDArray[Any] = np.sqrt(np.concatenate(counts))
    return found


def script_of(inks: "list[NDArray[Any]]") -> str:
    """The one script of all these pieces. Wider ones count for more."""
    import numpy as np

    names, weights = _model()
    scores = np.array([weights @ np.append(texture(ink), 1) for ink in inks])
    likelihoods = np.exp(scores - scores.max(axis=1, keepdims=True))
    shares = likelihoods / likelihoods.sum(axis=1, keepdims=True)
    votes = np.average(shares, axis=0, weights=[ink.shape[1] for ink in inks])
    return names[int(votes.argmax())] if votes.max() >= _SURE else UNKNOWN


@cache
def _model() -> "tuple[list[str], NDArray[Any]]":
    import numpy as np

    stored = json.loads(asset_text(WEIGHTS))
    return list(stored), np.array(list(stored.values()))
