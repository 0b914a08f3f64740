# Needs the slurm extra. Add your site's names with
# --default-resources slurm_account=... slurm_partition=...
executor: slurm
jobs: 50
cores: 2 # the most that one job asks for; a group would otherwise add up its steps
latency-wait: 30
# Each rule's memory and time follow the size of the data, and double with each attempt.
retries: 2
# Steps that take seconds share a job, so that they queue once.
groups:
  dataset: prepare
  audit: prepare
  ontology: prepare
  folds: prepare
  resample: prepare
  voxel_size: sweep
  scores: summarise
  brain_maps: summarise
  ontology_score: summarise
  concept_prediction: summarise
  provenance: summarise
  report: summarise
group-components:
  sweep: 2
