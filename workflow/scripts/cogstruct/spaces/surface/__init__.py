"""Cortical meshes, and the grayordinates that GIFTI, FreeSurfer and CIFTI files hold."""
