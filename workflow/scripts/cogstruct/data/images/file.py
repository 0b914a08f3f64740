"""Read an image the same way for training, decoding, masks and atlases."""

import math
import os
import zlib
from collections.abc import Iterator
from contextlib import contextmanager
from io import BytesIO
from pathlib import Path
from typing import Any, Self

import nibabel as nib
import numpy as np
from nibabel.filebasedimages import FileBasedImage

from cogstruct.data.images.headers import contents
from cogstruct.data.images.orientation import declared_space, world_affine
from cogstruct.data.images.residue import inside, without_residue
from cogstruct.data.images.z_scores import as_z
from cogstruct.errors import InputError, some
from cogstruct.spaces.volume.image import Volume

MAX_AXIS = 1024
MAX_VOXELS = 2**26  # A whole brain at 0.5 mm has 58 million.
MAX_MAPS = 200_000
Image = str | Path | FileBasedImage  # on disk or in memory
LAS = nib.orientations.axcodes2ornt("LAS")


def read_stored(image: Image) -> Volume:
    """A mask or an atlas, whose numbers are no statistic and whose background is no residue."""
    with ImageFile(image) as file:
        data = finite(file.read_raw())
        file.check_whole()
    return Volume(data, file.affine)


def read_mask(image: Image, notes: list[str] | None = None) -> Volume:
    """1 inside, and 0 outside."""
    (data, affine), path = read_stored(image), name_of(image)
    if not data.any():
        raise InputError(f"{path}: the mask is empty. Give one that is 1 at the voxels to use.")
    if data.min() < -0.35 * data.max():
        raise InputError(f"{path}: the mask has negative values, as a map does. Binarize it.")
    within = inside(data)
    if notes is not None and len(np.unique(data)) > 2:
        notes.append(
            f"The mask is not binary. Its {within.sum():,} voxels of {data[within].min():.2g} or "
            "more count as inside it."
        )
    return Volume(within.astype(np.float32), affine)


def name_of(image: Image) -> str:
    if isinstance(image, FileBasedImage):
        return image.get_filename() or "the image in memory"
    return str(image)


class ImageFile:
    """An image whose header has been checked.

    Read its volumes inside a `with` block, in rising order so that it is unzipped only once.
    """

    def __init__(self, source: Image, name: str = "") -> None:
        self.path = path = name or name_of(source)
        self._image = image = _open(source)
        self._stored = stored = tuple(int(n) for n in image.shape)
        _check_size(path, stored, image.get_data_dtype())
        self.n_volumes = math.prod(stored[3:])
        affine = world_affine(path, image)
        self._to_las = nib.orientations.ornt_transform(nib.io_orientation(affine), LAS)
        self.affine: np.ndarray = affine @ nib.orientations.inv_ornt_aff(self._to_las, stored[:3])
        self.shape = tuple(stored[axis] for axis in np.argsort(self._to_las[:, 0]))
        self.voxel_ml = abs(float(np.linalg.det(affine))) / 1000
        self.space = declared_space(image)
        self.contents = contents(image.header, self.n_volumes)

    def __enter__(self) -> Self:
        # nilearn's get_data and nibabel's get_fdata hand out a cache, which the caller may edit.
        caches = (getattr(self._image, name, None) for name in ("_data_cache", "_fdata_cache"))
        self._values = proxy = next((c for c in caches if c is not None), self._image.dataobj)
        self._scaling = getattr(proxy, "scaling", None)  # AFNI has one per volume.
        self._stream: Any = BytesIO()  # stays empty for values in memory
        if isinstance(getattr(proxy, "file_like", None), str):
            with self._reading():
                self._stream = nib.openers.ImageOpener(proxy.file_like).fobj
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
            raise InputError(f"{error.filename} is missing. Put it beside its header.") from None
        except (OSError, EOFError, ValueError, zlib.error):
            raise InputError(f"{self.path} is cut short or damaged. Copy it again.") from None

    def pick(self, volume: int | str | None) -> int:
        """The number of the volume that is given by its number or label, or of the only one."""
        if isinstance(volume, str):
            labels = [contents.label for contents in self.contents]
            if labels.count(volume) != 1:
                known = f", or one of {some(labels)}" if any(labels) else ""
                raise InputError(f"{self.path} has no one volume {volume!r}. Give a number{known}.")
            return labels.index(volume)
        if volume is None and self.n_volumes > 1:
            raise InputError(
                f"{self.path} holds {self.n_volumes} volumes. Pick one in a maps table's 'volume' "
                "column (counting from 0), or split the file."
            )
        if not 0 <= (volume or 0) < self.n_volumes:
            raise InputError(
                f"{self.path} has no volume {volume}. Volumes count from 0, so give 0 to "
                f"{self.n_volumes - 1}."
            )
        return volume or 0

    def read(self, volume: int | None = None, dof: float | None = None) -> Volume:
        data = self.cleaned(self.read_raw(volume))
        return Volume(as_z(data, self.degrees_of_freedom(volume, data, dof)), self.affine)

    def read_raw(self, volume: int | None = None) -> np.ndarray:
        """The values in LAS order, NaN and infinities included."""
        volume = self.pick(volume)
        position = np.unravel_index(volume, self._stored[3:] or (1,), order="F")
        index = (..., *map(int, position[: len(self._stored) - 3]))
        with self._reading(), np.errstate(over="ignore", invalid="ignore"):
            stored = np.asarray(self._values[index], dtype=np.float32)
        proxy = self._image.dataobj
        if self._scaling is not None:
            stored = stored * np.float32(self._scaling[volume])
        elif getattr(proxy, "inter", 0) and proxy.dtype.kind != "f":  # No integer may stand for 0.
            stored = np.where(np.abs(stored) <= abs(proxy.slope) / 2, np.float32(0), stored)
        return np.ascontiguousarray(nib.apply_orientation(stored, self._to_las))

    def cleaned(self, raw: np.ndarray) -> np.ndarray:
        return without_residue(finite(raw), self.voxel_ml)

    def degrees_of_freedom(
        self, volume: int | None, data: np.ndarray, given: float | None
    ) -> float | None:
        """Those given, or else those that the header records for a t map."""
        if given is not None and not given > 0:
            raise InputError(f"{self.path}: dof is {given:g}. Give a positive number, or none.")
        recorded = self.contents[volume or 0].dof
        # A mask or atlas that was drawn on a t map often inherits its header.
        return recorded if given is None and recorded and (data % 1).any() else given


def finite(data: np.ndarray) -> np.ndarray:
    return np.where(np.isfinite(data) & (data != 0), data, np.float32(0))  # -0 becomes 0 too.


def _open(source: Image) -> Any:
    if not isinstance(source, Image):
        raise InputError(
            f"An image is a path or a nibabel image, but this one is of type "
            f"{type(source).__name__}. For an array, give nibabel.Nifti1Image(array, affine)."
        )
    image = source if isinstance(source, FileBasedImage) else _load(os.path.expanduser(source))  # noqa: PTH111
    if not isinstance(image, nib.AnalyzeImage | nib.MGHImage | nib.brikhead.AFNIImage):
        raise InputError(
            f"{name_of(source)} is not a NIfTI, MGH or AFNI volume. Convert it, or give the values "
            "of surface maps or parcels as features=TABLE."
        )
    return image


def _load(path: str) -> Any:
    try:
        Path(path).open("rb").close()
    except (OSError, ValueError) as error:
        reason = getattr(error, "strerror", error)
        raise InputError(f"{path} cannot be opened: {reason}. Check the path.") from None
    try:
        return nib.load(path)
    except Exception:  # nibabel passes on whatever its format readers raise.
        raise InputError(
            f"{path} is not a readable image: it is of another kind, cut short, or an .img "
            "without its .hdr. Give a whole NIfTI file."
        ) from None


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
