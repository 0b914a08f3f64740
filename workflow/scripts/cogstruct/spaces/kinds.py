"""Whatever loads a space from a file imports this, since the file may hold any kind."""

from cogstruct.spaces import cifti_voxels, features, parcels, patches, voxels  # noqa: F401
