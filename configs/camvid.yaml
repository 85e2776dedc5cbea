# python -m mmi_tf.train --config camvid --data DIR --set data.paired_fraction=0.1
# Street photos, label maps and edge sketches (the paper's section 3.3), sized for two cores: 20 minutes.
# DIR holds {train,test}/{photo,label}, paired by name. Class 11 of the label maps is "unlabelled".
data:
  domains:
    photo: {}
    label: {}
    sketch: {derive_from: photo, edges: true}
  pairing: id
  image_size: [96, 128]
train:
  max_minutes: 20
evaluate:
  max_examples: 233
  inception_examples: 233
