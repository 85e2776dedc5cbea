# python -m mmi_tf.train --config photos_paper_size --data DIR
# Section 3.3's networks with the authors' settings, and none of our additions, for a GPU. It has NOT been run.
# DIR holds a folder of pictures for each domain. Add --set data.pairing=id where names pair them.
data:
  image_size: [128, 128]
model:
  backbone: resnet
  filters: 64
  blocks: 3
  outer_kernel: 7
  copy_path: false
  pretrained_encoder: false
  pretrained_critic: false
  common_start: false
loss:
  adversarial: least_squares
  distance: l1
  gamma: 0.89
  condition: 11
  data_cycle: 11
  latent_cycle: 5.6
  cross_cycle: 11
  identity: 0
  real_pair_gradient: false
  domains: {}
train:
  steps: 200000
  batch_size: 1
  learning_rate: 0.0002
  adam_betas: [0.5, 0.999]
  average_decay: 0
  augment: false
  zoom_pairs: false
  pairs: all
