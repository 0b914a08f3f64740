"""Read an image the same way for training, decoding, masks and atlases."""

import math
import os
import re
import zlib
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any, Self

import nibabel as nib
import numpy as np

from cogstruct.data.volume import Volume
from cogstruct.errors import InputError

MAX_AXIS = 1024
MAX_VOXELS = 2**26  # A whole brain at 0.5 mm has 58 million.
MAX_MAPS = 200_000
SCANNER_CODE = 1
SPM_T_MAP = re.compile(rb"SPM\{T_\[(\d+\.?\d*)\]\}")
LAS = nib.orientations.axcodes2ornt("LAS")


def read_volume(path: str | Path, volume: int | None = None, dof: float | None = None) -> Volume:
    """One volume (counted from 0) of a file. With degrees of freedom, t becomes z."""
    with ImageFile(path) as file:
        result = file.read(volume, dof)
        file.check_whole()
    return result


class ImageFile:
    """An image whose header has been checked.

    Read its volumes inside a `with` block, in rising order so that it is unzipped only once.
    """

    def __init__(self, path: str | Path) -> None:
        self.path = path
        self._image = image = _open(path)
        self._stored = stored = tuple(int(n) for n in image.shape)
        _check_size(path, stored, image.get_data_dtype())
        self.n_volumes = math.prod(stored[3:])
        affine = _world_affine(path, image)
        self._to_las = nib.orientations.ornt_transform(nib.io_orientation(affine), LAS)
        self.affine: np.ndarray = affine @ nib.orientations.inv_ornt_aff(self._to_las, stored[:3])
        self.shape = tuple(stored[axis] for axis in np.argsort(self._to_las[:, 0]))
        nifti = isinstance(image, nib.Nifti1Pair)
        self.in_scanner_space = nifti and (
            (image.header["sform_code"] or image.header["qform_code"]) == SCANNER_CODE
        )

    def __enter__(self) -> Self:
        proxy = self._image.dataobj
        with self._reading():
            self._stream = nib.openers.ImageOpener(self._image.file_map["image"].filename).fobj
        layout = (proxy.shape, proxy.dtype, proxy.offset, proxy.slope, proxy.inter)
        self._values = nib.arrayproxy.ArrayProxy(self._stream, layout, mmap=False)
        return self

    def __exit__(self, *_: object) -> None:
        self._stream.close()

    def check_whole(self) -> None:
        """Only at its end does gzip notice that bytes were changed."""
        with self._reading():
            self._stream.seek(0, os.SEEK_END)

    @contextmanager
    def _reading(self) -> Iterator[None]:
        try:
            yield
        except FileNotFoundError as error:
            raise InputError(f"{error.filename} is missing. Put it beside its .hdr.") from None
        except (OSError, EOFError, ValueError, zlib.error):
            raise InputError(f"{self.path} is cut short or damaged. Copy it again.") from None

    def read(self, volume: int | None = None, dof: float | None = None) -> Volume:
        data = finite(self.read_raw(volume))
        return Volume(as_z(data, self.degrees_of_freedom(data, dof)), self.affine)

    def read_raw(self, volume: int | None = None) -> np.ndarray:
        """The values in LAS order, NaN and infinities included."""
        if volume is None and self.n_volumes > 1:
            raise InputError(
                f"{self.path} holds {self.n_volumes} volumes. Pick one with a 'volume' column "
                "(counting from 0), or split the file."
            )
        if not 0 <= (volume or 0) < self.n_volumes:
            raise InputError(
                f"{self.path} has no volume {volume}. Volumes count from 0, so give 0 to "
                f"{self.n_volumes - 1}."
            )
        position = np.unravel_index(volume or 0, self._stored[3:] or (1,), order="F")
        index = (..., *map(int, position[: len(self._stored) - 3]))
        with self._reading(), np.errstate(over="ignore", invalid="ignore"):
            stored = np.asarray(self._values[index], dtype=np.float32)
        return np.ascontiguousarray(nib.apply_orientation(stored, self._to_las))

    def degrees_of_freedom(self, data: np.ndarray, given: float | None) -> float | None:
        """Those given, or else those that SPM records in a t map."""
        if given is not None and not given > 0:
            raise InputError(f"{self.path}: dof is {given:g}. Give a positive number, or none.")
        header = self._image.header
        found = "descrip" in header and SPM_T_MAP.match(header["descrip"].item())
        # A mask or atlas that was drawn on a t map often inherits its header.
        if given is None and found and float(found[1]) > 0 and (data % 1).any():
            return float(found[1])
        return given


def finite(data: np.ndarray) -> np.ndarray:
    return np.where(np.isfinite(data) & (data != 0), data, np.float32(0))  # -0 becomes 0 too.


def as_z(data: np.ndarray, dof: float | None) -> np.ndarray:
    if dof is None or math.isinf(dof):
        return data
    z = np.zeros_like(data)
    z[data != 0] = t_to_z(data[data != 0], dof)
    return z


def t_to_z(t: np.ndarray, dof: float) -> np.ndarray:
    """The z with the same tail probability, finite for any finite t."""
    from scipy import special

    size = np.abs(t).astype(np.float64)
    tail = special.stdtr(dof, -size)
    far = tail < 1e-300
    log_tail = np.log(np.where(far, 1, tail))
    # The tail is I_x(a, 1/2) / 2, whose series (DLMF 8.17.8) is all but geometric out here.
    a, x = dof / 2, dof / (dof + size[far] ** 2)
    log_tail[far] = (
        a * np.log(x)
        + np.log1p(-x) / 2
        - np.log(dof)
        - special.betaln(a, 0.5)
        - np.log1p(-x * (a + 0.5) / (a + 1))
    )
    return np.copysign(special.ndtri_exp(log_tail), t)


def _open(path: str | Path) -> Any:
    try:
        Path(path).open("rb").close()
    except (OSError, ValueError) as error:
        reason = getattr(error, "strerror", error)
        raise InputError(f"{path} cannot be opened: {reason}. Check the path.") from None
    try:
        image = nib.load(path)
    except Exception:  # nibabel passes on whatever its format readers raise.
        raise InputError(
            f"{path} is not a readable image: it is of another kind, cut short, or an .img "
            "without its .hdr. Give a whole NIfTI file."
        ) from None
    if not isinstance(image, nib.AnalyzeImage | nib.MGHImage):
        raise InputError(
            f"{path} is not a NIfTI volume. Convert it, or give the values of surface maps or "
            "parcels as features=TABLE."
        )
    return image


def _check_size(path: str | Path, shape: tuple[int, ...], dtype: np.dtype) -> None:
    size = " x ".join(map(str, shape))
    if len(shape) < 3 or min(shape) < 1:
        raise InputError(f"{path} has shape {size}, which is no volume. Give a 3-D image.")
    if (
        max(shape[:3]) > MAX_AXIS
        or math.prod(shape[:3]) > MAX_VOXELS
        or math.prod(shape[3:]) > MAX_MAPS
    ):
        raise InputError(
            f"{path} claims {size} voxels. The limits are {MAX_AXIS} along an axis, "
            f"{MAX_VOXELS:,} in a volume and {MAX_MAPS:,} volumes. Resample it to 1 mm or "
            "coarser, or copy it again if it is damaged."
        )
    if dtype.kind not in "iuf":
        raise InputError(f"{path} holds colours or complex numbers. Give a map of real values.")


def _world_affine(path: str | Path, image: Any) -> np.ndarray:
    """The affine, provided that the file itself says which side is left."""
    affine = np.array(image.affine, dtype=np.float64)
    if not np.isfinite(affine).all() or np.linalg.matrix_rank(affine[:3, :3]) < 3:
        raise InputError(f"{path} has a broken affine. Export it again from its source.")
    if isinstance(image, nib.Nifti1Pair):
        _check_forms(path, image.header)
    elif isinstance(image, nib.AnalyzeImage) and not _has_spm_matrix(image):
        raise InputError(
            f"{path} is an Analyze image, which does not say which side is left. Convert it to "
            "NIfTI with the program that made it, and check left and right."
        )
    return affine


def _check_forms(path: str | Path, header: Any) -> None:
    if not header["sform_code"] and not header["qform_code"]:
        raise InputError(
            f"{path} has neither sform nor qform, so left and right are unknown. Export it "
            "again, or copy the geometry of an image known to share its grid (fslcpgeom)."
        )
    if header["sform_code"] and header["qform_code"]:
        try:
            sform, qform = header.get_sform()[:3, :3], header.get_qform()[:3, :3]
        except (ValueError, nib.spatialimages.HeaderDataError):
            return  # A qform that cannot be computed contradicts nothing.
        if np.linalg.det(sform) * np.linalg.det(qform) < 0 or sform[0] @ qform[0] < 0:
            raise InputError(
                f"{path}: its sform and qform disagree on left and right. Find out which is "
                "right, then run 'fslorient -copysform2qform' or '-copyqform2sform' on a copy."
            )


def _has_spm_matrix(image: Any) -> bool:
    """SPM2 kept the orientation in a .mat file, as 'mat'. SPM99's 'M' leaves the flip open."""
    from scipy.io import whosmat

    holder = image.file_map.get("mat")
    if holder is None or not Path(holder.filename).is_file():
        return False
    return any(name == "mat" for name, *_ in whosmat(holder.filename))
