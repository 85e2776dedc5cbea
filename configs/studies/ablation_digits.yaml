# python -m mmi_tf.reproduce ablation_digits
# TFDS downloads MNIST, or takes its four .gz files from --data DIR.
title: What each term does on rotated MNIST with 1% pairs
config: rotated_mnist
minutes: 10
set: {data.paired_fraction: 0.01, train.mine_pairs: false}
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
  - plain_ensemble is m-ALI, with the ALI games alone, so it makes no use of the pairs.
tables:
  - title: Means over directions, and cost
    scores: [ssim, ssim_error_ratio, inception_score, accuracy, cycle_mse, steps, seconds]
