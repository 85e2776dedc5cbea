# python -m mmi_tf.train --config rotated_mnist_unpaired
# No digit stands in two domains, and likely partners are mined. About five minutes on two cores.
# TFDS downloads MNIST, or takes its four .gz files from --data DIR.
data:
  domains:
    upright: {source: tfds, dataset: mnist}
    left: {derive_from: upright, rotate: 90}
    right: {derive_from: upright, rotate: -90}
  pairing: row
  disjoint: true
train:
  mine_pairs: true
  steps: 3000
evaluate:
  max_examples: 10000
