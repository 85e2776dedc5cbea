# python -m mmi_tf.train --config mixtures
# Six 2-D mixtures of five Gaussians, without pairs (the paper's section 3.1). Under a minute on two cores.
data:
  domains:
    a: {source: mixture, index: 0}
    b: {source: mixture, index: 1}
    c: {source: mixture, index: 2}
    d: {source: mixture, index: 3}
    e: {source: mixture, index: 4}
    f: {source: mixture, index: 5}
