# python -m mmi_tf.reproduce ablation_mixtures
title: What each term does on six Gaussian mixtures
config: mixtures
minutes: 1
seeds: [0, 1, 2]
set: {train.mine_pairs: false, train.stack: false}
axes:
  objective:
    full: {}
    no_dmae: {loss.gamma: 0}
    no_data_cycle: {loss.data_cycle: 0}
    no_latent_cycle: {loss.latent_cycle: 0}
    no_cross_cycle: {loss.cross_cycle: 0}
    plain_ensemble: {loss.gamma: 0, loss.beta: 0}
    all_pairs: {train.pairs: all}
notes:
  - full draws one other domain for each example, and all_pairs sums over every pair of domains.
  - plain_ensemble is m-ALI, with the ALI games alone.
tables:
  - title: Means over directions, and cost
    scores: [modes, within_3_sigma, cycle_mse, wasserstein, geometry_score, steps, seconds]
