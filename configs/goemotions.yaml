# python -m mmi_tf.train --config goemotions --data DIR
# Moves sentence embeddings among emotions (the paper's section 3.4). A few minutes on two cores.
# DIR holds train.csv and test.csv with the columns text and emotion. It needs the text extra.
data:
  domain_column: emotion
  limit: 10000
