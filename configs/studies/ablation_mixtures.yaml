# python -m mmi_tf.reproduce ablation_mixtures
title: What each term does on six Gaussian mixtures
config: mixtures
minutes: 1
seeds: [0, 1, 2]
set: {train.mine_pairs: false, train.stack: false, evaluate.geometry_draws: 0}
axes:
  objective:
    full: &full
      loss.gamma: 0.5
      loss.data_cycle: 2
      loss.latent_cycle: 0.3
      loss.cross_cycle: 0.3
      loss.identity: 0
      loss.beta_growth: 1
    no_dmae: {<<: *full, loss.gamma: 0}
    no_data_cycle: {<<: *full, loss.data_cycle: 0}
    no_latent_cycle: {<<: *full, loss.latent_cycle: 0}
    no_cross_cycle: {<<: *full, loss.cross_cycle: 0}
    plain_ensemble: {<<: *full, loss.gamma: 0, loss.beta: 0}
    all_pairs: {<<: *full, train.pairs: all}
notes:
  - full has every term of the paper's objective and none of ours.
  - full draws one other domain for each example, and all_pairs sums over every pair of domains.
  - plain_ensemble is m-ALI, with the ALI games alone.
tables:
  - title: Means over directions, and cost
    scores: [modes, within_3_sigma, cycle_mse, wasserstein, steps, seconds]
