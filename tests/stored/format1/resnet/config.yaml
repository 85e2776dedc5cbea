data:
  root: null
  records: null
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
  backbone: resnet
  latent_size: 3
  width: 4
  depth: 2
  linear_path: false
  filters: 1
  blocks: 1
  share_layers: false
  latent_noise: 0.0
  prior_noise: 0.1
  extends: null
loss:
  adversarial: least_squares
  distance: l1
  gamma: 0.89
  beta: 1.0
  pi: null
  condition: 11.0
  data_cycle: 11.0
  latent_cycle: 1.0
  cross_cycle: 5.0
  identity: 5.0
  agreement: 0.0
  real_pair_gradient: false
  domains:
    b:
      condition: 1.0
      cycle: 1.0
      through: 0.1
train:
  steps: 10000
  max_minutes: null
  batch_size: 1
  seed: 0
  learning_rate: 0.0006
  critic_learning_rate: 0.0006
  adam_betas:
  - 0.5
  - 0.99
  weight_decay: 0.0
  average_decay: 0.995
  input_noise: {}
  crop_and_flip: true
  augment: true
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
  show_examples: true
gate:
  thresholds: {}
  no_worse_than_served: []
  tolerance: 0.0
  every_direction: false
