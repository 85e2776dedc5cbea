# python -m mmi_tf.train --config rotated_mnist --set data.paired_fraction=0.01
# The paper's Table 1, at 0.01, 0.05 and 0.1. About four minutes on two cores.
# TFDS downloads MNIST, or takes its four .gz files from --data DIR.
data:
  domains:
    upright: {source: tfds, dataset: mnist}
    left: {derive_from: upright, rotate: 90}
    right: {derive_from: upright, rotate: -90}
  pairing: row
  paired_fraction: 0.1
train:
  steps: 3000
evaluate:
  max_examples: 10000
