# python -m mmi_tf.train --config encoders --data DIR
# Aligns three sentence encoders from 1% of pairs. Embedding takes seven minutes on two cores, once.
# DIR holds train.csv and test.csv with a column text. It needs the text extra.
data:
  text_column: text
  pairing: row
  paired_fraction: 0.01
  limit: 10000
  domains:
    minilm6: {path: "{split}.csv"}
    minilm12: {path: "{split}.csv", encoder: sentence-transformers/all-MiniLM-L12-v2}
    e5: {path: "{split}.csv", encoder: intfloat/e5-small-v2}
train:
  mine_pairs: true
evaluate:
  max_examples: 1000
