# python -m mmi_tf.train --config animals --data DIR
# Horses, zebras and okapis without pairs (the paper's section 3.3), sized for two cores: 30 minutes.
# DIR holds {train,test}/{horse,zebra,okapi}.
data:
  domains: {horse: {}, zebra: {}, okapi: {}}
  image_size: [96, 96]
model:
  blocks: 2
train:
  max_minutes: 30
