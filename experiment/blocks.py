"""The built-in blocks of the drop scene, by their names in a study file."""

from collections.abc import Callable

from ..stimuli.prior import Prior
from .height_block import height_block
from .material_block import material_block
from .shape_block import shape_block
from .tasks import Block

BLOCKS: dict[str, Callable[[Prior], Block]] = {
    "shape": shape_block,
    "material": material_block,
    "height": height_block,
}
