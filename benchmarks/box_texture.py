"""Sound texture against McDermott's toolbox: `python benchmarks/box_texture.py FOLDER`.

The folder holds NAME_20k.wav and the toolbox's outputs for it, NAME_stats.npz.
"""

import sys
from pathlib import Path

import numpy as np
import soundfile

from clonk.model.texture import texture

NAMES = {
    "band_variance": "subband_var",
    "mean": "env_mean",
    "variation": "env_var",
    "skew": "env_skew",
    "kurtosis": "env_kurt",
    "modulation_power": "mod_power",
    "correlation": "env_C",
    "c1": "mod_C1",
    "c2": "mod_C2",
}


def main(folder: Path) -> None:
    errors = dict.fromkeys(NAMES, 0.0)
    for file in sorted(folder.glob("*_20k.wav")):
        samples, rate = soundfile.read(file)
        toolbox = np.load(str(file).replace("_20k.wav", "_stats.npz"))
        for window in ("uniform", "windowed"):
            ours = texture(samples, rate, window == "windowed")
            for name, key in NAMES.items():
                theirs = toolbox[f"{window}_{key}"]
                scale = theirs if name in ("band_variance", "mean") else 1  # these are small
                error = np.abs((getattr(ours, name) - theirs) / scale).max()
                errors[name] = max(errors[name], error)
    for name, error in errors.items():
        print(f"| {name} | {error:.1e} |")


if __name__ == "__main__":
    main(Path(sys.argv[1]))
