# Snakemake applies this by itself, so that the same command resumes a killed run.
rerun-incomplete: true
# Snakemake's lock outlives a kill. cogstruct locks the results folder in a way that does not.
nolock: true
