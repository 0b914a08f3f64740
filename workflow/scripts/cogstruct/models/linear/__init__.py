"""Linear decoders on voxels: the baselines. They know arrays only."""
