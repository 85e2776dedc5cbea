# python -m mmi_tf.reproduce animals --data DIR
# DIR is as for the config animals.
title: Horses, zebras and okapis without pairs (the paper's section 3.3)
config: animals
minutes: 30
set: {train.mine_pairs: false}
axes:
  method:
    mmi_ali: {}
    cyclegan: {model.method: cyclegan}
    stargan: {model.method: stargan}
notes:
  - KID is unsteady from or into a domain with few test pictures. Each run's report gives the counts.
  - The paper's Table 3 holds people's preferences. mmi-tf compare makes a blind page for yours from two runs.
tables:
  - title: KID
    across: directions
    scores: [kid]
  - title: Means over directions, and cost
    scores: [kid, cycle_mse, parameters, steps, seconds]
