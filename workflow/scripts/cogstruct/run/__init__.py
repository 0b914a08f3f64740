"""What stands between Snakemake and the science: settings, the results folder, jobs."""
