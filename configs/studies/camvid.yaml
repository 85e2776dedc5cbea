# python -m mmi_tf.reproduce camvid --data DIR
# DIR is as for the config camvid.
title: Street photos, label maps and sketches (the paper's section 3.3)
config: camvid
minutes: 20
set: {train.mine_pairs: false}
axes:
  pairs:
    none: {data.paired_fraction: 0}
    10%: {data.paired_fraction: 0.1}
    all: {data.paired_fraction: 1}
  method:
    mmi_ali: {}
    cyclegan: {model.method: cyclegan}
    stargan: {model.method: stargan}
    stargan_paper:
      model.method: stargan
      loss.adversarial: wasserstein
      loss.data_cycle: 10
      loss.domains: {}
      train.learning_rate: 0.0001
    pairs_alone:
      loss.game: 0
      loss.data_cycle: 0
      loss.latent_cycle: 0
      loss.cross_cycle: 0
      loss.identity: 0
skip:
  - {pairs: [none], method: [pairs_alone]}
  - {pairs: [none, all], method: [stargan_paper]}
notes:
  - stargan_paper has the losses, weights and learning rate of StarGAN's paper.
  - pairs_alone is MMI-ALI's networks without critics or cycles.
  - The paper used Cityscapes, HED for the sketches and other Inception weights. Here the sketches come from a
    classical edge detector, and the FIDs compare only with each other.
tables:
  - title: FID (the paper's Table 4)
    across: directions
    scores: [fid]
  - title: Label maps
    across: directions
    scores: [pixel_accuracy, mean_iou]
  - title: Means over directions, and cost
    scores: [fid, kid, parameters, steps, seconds]
