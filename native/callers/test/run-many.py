"""One Engine runs several folders of inputs, and writes each one's outputs into it."""
import sys
from pathlib import Path

import numpy as np
from run_engine import INPUTS, OUTPUTS, Engine

engine = Engine(sys.argv[1])
for folder in map(Path, sys.argv[2:]):
    inputs = {name: np.load(folder / file) for name, file in INPUTS.items() if (folder / file).exists()}
    for name, array in engine(inputs).items():
        np.save(folder / OUTPUTS[name], array)
engine.close()
