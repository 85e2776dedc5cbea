# python -m mmi_tf.reproduce goemotions --data DIR
# DIR is as for the config goemotions.
title: Emotions in sentence embeddings (the paper's section 3.4)
config: goemotions
minutes: 5
seeds: [0, 1, 2]
set: {train.mine_pairs: false}
axes:
  method:
    mmi_ali: {}
    cross_aligned: {model.method: cross_aligned}
notes:
  - The row of real examples is the paper's "groundtruth". The paper used MojiTalk and skip-thought vectors.
  - cross_aligned follows Shen et al. (2017), but works on the same embeddings and not on words.
  - Both methods stop at 1,000 steps, well inside the budget.
  - A constant output can have an MRR of 1, so read it with retention.
tables:
  - title: MRR (the paper's Table 5)
    across: targets
    scores: [mrr]
  - title: Content retention
    across: targets
    scores: [content_retention]
  - title: Means over directions, and cost
    scores: [mrr, content_retention, parameters, steps, seconds]
