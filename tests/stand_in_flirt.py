"""A program in flirt's place, which refuses a call that FSL would take amiss."""

import sys

SCRIPT = """#!{python}
import os, sys
import nibabel as nib, numpy as np
from scipy.ndimage import affine_transform

words = sys.argv[1:]
value = lambda flag: words[words.index(flag) + 1]
assert "-applyxfm" in words and "-usesqform" in words and "-init" not in words
assert value("-paddingsize") == "0.001" and value("-datatype") == "float"
assert os.environ["FSLOUTPUTTYPE"] == "NIFTI" and value("-out").endswith(".nii")
source, reference = nib.load(value("-in")), nib.load(value("-ref"))
assert source.header["sform_code"] and reference.header["sform_code"]
assert np.isfinite(source.get_fdata()).all()
steps = np.linalg.solve(source.affine, reference.affine)
data = affine_transform(source.get_fdata(), steps, output_shape=reference.shape, order=1)
nib.Nifti1Image((2 * data).astype("f4"), reference.affine).to_filename(value("-out"))
"""
SILENT_FAILURE = "#!/bin/sh\necho 'Image Exception' >&2\nexit 0\n"


def install(folder, monkeypatch, script=SCRIPT):
    """The working stand-in doubles every value, so that a test can tell that it ran."""
    program = folder / "flirt"
    program.write_text(script.format(python=sys.executable))
    program.chmod(0o755)
    monkeypatch.setenv("PATH", str(folder), prepend=":")
