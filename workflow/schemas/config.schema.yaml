$schema: https://json-schema.org/draft/2020-12/schema
description: cogstruct's settings. config.yaml explains each beside its default.
type: object
additionalProperties: false
properties:
  maps: &text { type: [string, "null"], minLength: 1 }
  features: *text
  columns: { type: [array, "null"], minItems: 1, items: { type: string } }
  dataset: *text
  ontology: *text
  mask: *text
  atlas: *text
  atlas_labels: *text
  label: *text
  target: *text
  subject: *text
  stat: *text
  space: *text
  contrast: *text
  zeros: { enum: [auto, missing, value] }
  outdir: *text
  models: { type: [array, "null"], minItems: 1, items: { type: string } }
  seed: { type: integer, minimum: 0, maximum: 2147483647 }
  resampler: { enum: [auto, flirt, nilearn] }
  folds: { type: integer, minimum: 2 }
  inner_folds: { type: integer, minimum: 2 }
  permutations: { type: integer, minimum: 19 }
  preset: { enum: [quick, full, paper] }
  voxel_size: &size { type: [number, "null"], minimum: 1, maximum: 50 }
  voxel_sizes: { type: [array, "null"], minItems: 1, items: { type: number, minimum: 1, maximum: 50 } }
  n_topics: &topic_counts { type: [array, "null"], minItems: 1, items: { type: integer, minimum: 2 } }
  c_grid: { type: [array, "null"], minItems: 1, items: { type: number, exclusiveMinimum: 0 } }
  restarts: &count { type: [integer, "null"], minimum: 1 }
  concept:
    type: object
    additionalProperties: false
    properties:
      smoothness: &switch { type: boolean }
      sparsity: *switch
      symmetry: *switch
      named_topics: *switch
      concept_target: *switch
  bsl:
    type: object
    additionalProperties: false
    properties:
      smoothness: *switch
      sparsity: *switch
  bsl_simulation:
    type: object
    additionalProperties: false
    properties:
      sizes: { type: array, minItems: 1, uniqueItems: true, items: { type: integer, minimum: 30 } }
      repeats: { type: integer, minimum: 2 }
  demo:
    type: object
    additionalProperties: false
    properties:
      subjects: *count
      tasks: *count
      concepts: *count
      maps: *count
      voxel_size: *size
