# Street photos, their label maps and edge sketches (the paper's section 3.3).
#   python -m mmi_tf.train --config cityscapes --data DIR --run-dir runs/cityscapes
# DIR holds leftImg8bit_trainvaltest.zip and gtFine_trainvaltest.zip, which Cityscapes gives to registered users.
data:
  domains:
    # The labels of Cityscapes' own test split are withheld, so its validation split is scored.
    photo: {source: tfds, dataset: cityscapes, feature: image_left, test_split: validation}
    label:
      {source: tfds, dataset: cityscapes, feature: segmentation_label, test_split: validation, kind: label_map}
    sketch: {derive_from: photo, edges: true}
  pairing: row
  image_size: [128, 256]
