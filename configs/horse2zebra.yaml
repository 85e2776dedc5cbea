# Horses and zebras without pairs (the paper's section 3.3). TFDS downloads the pictures.
#   python -m mmi_tf.train --config horse2zebra --run-dir runs/horse2zebra
# With --data DIR, a horse2zebra.zip in DIR is used in place of the download.
data:
  domains:
    horse: {source: tfds, dataset: cycle_gan/horse2zebra, split: trainA}
    zebra: {source: tfds, dataset: cycle_gan/horse2zebra, split: trainB}
  image_size: [128, 128]
