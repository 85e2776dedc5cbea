data:
  root: null
  records: records
  domains: {}
  pairing: none
  paired_fraction: 1.0
  disjoint: false
  test_fraction: 0.1
  validation_fraction: null
  group: null
  limit: null
  image_size: null
  fit: resize
  max_unreadable_fraction: 0.1
  side_by_side: null
  domain_column: null
  id_column: null
  text_column: null
  encoder: Xenova/all-MiniLM-L6-v2
model:
  method: mmi_ali
  backbone: dense
  latent_size: 8
  width: 4
  depth: 1
  linear_path: true
  filters: 16
  blocks: 3
  share_layers: false
  latent_noise: 0.0
  prior_noise: 0.1
  extends: null
loss:
  adversarial: least_squares
  distance: l2
  gamma: 0.5
  beta: 1.0
  pi: null
  condition: 90.0
  data_cycle: 0.0
  latent_cycle: 3.0
  cross_cycle: 3.0
  identity: 30.0
  agreement: 3.0
  real_pair_gradient: true
  domains: {}
train:
  steps: 10
  max_minutes: null
  batch_size: 8
  seed: 0
  learning_rate: 0.003
  critic_learning_rate: 0.003
  adam_betas:
  - 0.5
  - 0.99
  weight_decay: 0.5
  average_decay: 0.995
  input_noise:
    a: 0.01
    b: 0.01
    c: 0.01
  crop_and_flip: false
  augment: false
  pairs: sampled
  mine_pairs: false
  precision: float32
  compile: false
  checkpoint_every: null
evaluate:
  split: test
  max_examples: null
  inception_examples: 200
  max_rival_pairs: null
  geometry_draws: 32
  seed: 0
  extractor: auto
  match_on: standardised_columns
  ignore_classes: []
  show_examples: false
gate:
  thresholds: {}
  no_worse_than_served: []
  tolerance: 0.0
  every_direction: false
