# python -m mmi_tf.reproduce mixtures
title: Gaussian mixtures without pairs (the paper's section 3.1)
config: mixtures
minutes: 1
seeds: [0, 1, 2]
set: {train.mine_pairs: false, train.stack: false}
axes:
  domains:
    2:
      data.domains: &two {a: {source: mixture, index: 0}, b: {source: mixture, index: 1}}
    3:
      data.domains: &three {<<: *two, c: {source: mixture, index: 2}}
    4:
      data.domains: &four {<<: *three, d: {source: mixture, index: 3}}
    5:
      data.domains: {<<: *four, e: {source: mixture, index: 4}}
    6: {}
  method:
    mmi_ali: {}
    mmi_ali_ps: {model.share_layers: true}
    paper_settings:
      loss.adversarial: vanilla
      loss.distance: l2
      loss.gamma: 0.5
      loss.data_cycle: 2
      loss.latent_cycle: 0.3
      loss.cross_cycle: 0.3
      loss.beta_growth: 1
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
skip:
  - {domains: [2, 3, 4, 5], method: [paper_settings]}
notes:
  - No run stacks its networks, because only MMI-ALI has that speed-up.
  - mmi_ali_ps shares the layers next to the latent.
  - paper_settings is MMI-ALI with the vanilla loss, L2, all its terms and all pairs of domains, and none of our additions.
tables:
  - title: Means over directions
    scores: [modes, within_3_sigma, cycle_mse, wasserstein, geometry_score]
  - title: Cost
    scores: [parameters, critic_parameters, steps, seconds]
figures:
  - title: The paper's Figure 4; lower is better
    across: domains
    scores: [geometry_score, cycle_mse, parameters]
  - title: Fit to the target
    across: domains
    scores: [wasserstein, within_3_sigma, modes]
