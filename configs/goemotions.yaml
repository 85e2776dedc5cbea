# python -m mmi_tf.train --config goemotions --data DIR
# Moves sentence embeddings among emotions (the paper's section 3.4). Half a minute on two cores, once embedded.
# DIR holds train.csv and test.csv with the columns text and emotion. It needs the text extra.
data:
  domain_column: emotion
  limit: 10000
