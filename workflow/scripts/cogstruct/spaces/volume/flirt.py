"""Resampling by FSL's flirt."""

import os
import shutil
import subprocess
from collections.abc import Sequence
from pathlib import Path
from tempfile import TemporaryDirectory

import numpy as np
from nibabel import Nifti1Image

from cogstruct.errors import InputError
from cogstruct.spaces.volume.grid import Grid
from cogstruct.spaces.volume.image import Volume, to_image

OPTIONS = ("-applyxfm", "-usesqform", "-paddingsize", "0.001", "-datatype", "float")


def find_flirt(resampler: str) -> str | None:
    """The program to call, or None where the fallback is to run."""
    program = None if resampler == "nilearn" else shutil.which("flirt")
    if resampler == "flirt" and program is None:
        raise InputError(
            "resampler=flirt, but flirt is not on PATH. Load FSL, or use resampler=auto."
        )
    return program


def run_flirt(program: str, volume: Volume, grids: Sequence[Grid]) -> list[np.ndarray]:
    """flirt gets a cleaned copy, never the user's file: it would spread NaN."""
    with TemporaryDirectory() as folder:
        source, reference, result = (Path(folder, f"{name}.nii") for name in ("in", "ref", "out"))
        to_image(*volume).to_filename(source)
        resampled = []
        for grid in grids:
            to_image(np.zeros(grid.shape), grid.affine).to_filename(reference)
            run = subprocess.run(
                [program, "-in", source, "-ref", reference, "-out", result, *OPTIONS],
                env=os.environ | {"FSLOUTPUTTYPE": "NIFTI"},
                capture_output=True,
                text=True,
            )
            # flirt can fail and still exit 0.
            if run.returncode or not result.exists():
                raise InputError(
                    f"flirt gave no output (exit status {run.returncode}): {run.stderr.strip()}\n"
                    "Repair FSL, or use resampler=nilearn, which gives the same numbers."
                )
            resampled.append(Nifti1Image.from_bytes(result.read_bytes()).get_fdata(dtype="f4"))
            result.unlink()
        return resampled
