# python -m mmi_tf.reproduce rotated_mnist
# TFDS downloads MNIST, or takes its four .gz files from --data DIR.
title: Rotated MNIST (the paper's section 3.2)
config: rotated_mnist
minutes: 10
set: {train.mine_pairs: false}
axes:
  pairs:
    1%: {data.paired_fraction: 0.01}
    5%: {data.paired_fraction: 0.05}
    10%: {data.paired_fraction: 0.1}
    none: {data.paired_fraction: 0}
  method:
    mmi_ali: {}
    paper_settings:
      loss.adversarial: vanilla
      loss.distance: l1
      loss.identity: 0
      loss.agreement: 0
      loss.domains: {}
      model.common_start: false
      model.linear_path: false
      train.average_decay: 0
      train.input_noise: {}
      train.pairs: all
    cyclegan: {model.method: cyclegan}
    stargan: {model.method: stargan}
    cyclegan_narrow: {model.method: cyclegan, model.latent_size: 10, loss.data_cycle: 10, loss.identity: 0}
    stargan_narrow: {model.method: stargan, model.latent_size: 10, loss.data_cycle: 10, loss.identity: 0}
skip:
  - {pairs: [1%, 5%, 10%], method: [cyclegan_narrow, stargan_narrow]}
  - {pairs: [none], method: [cyclegan, stargan]}
  - {pairs: [5%, 10%], method: [paper_settings]}
notes:
  - Without pairs the rivals' defaults copy the input, so they get a narrow bottleneck and no identity term.
  - paper_settings is MMI-ALI with the vanilla loss, L1 and all pairs of domains, and none of our additions.
  - Digits are turned upright for the classifier, so only the paper's IS into upright digits compares with ours.
tables:
  - title: SSIM with pairs (the paper's Table 1)
    where: {pairs: [1%, 5%, 10%]}
    across: pairs
    scores: [ssim, ssim_error_ratio]
  - title: IS without pairs (the paper's Table 2)
    where: {pairs: [none]}
    across: directions
    scores: [inception_score]
  - title: The share of right digits without pairs
    where: {pairs: [none]}
    across: directions
    scores: [accuracy]
  - title: Means over directions, and cost
    scores: [ssim, inception_score, accuracy, parameters, steps, seconds]
