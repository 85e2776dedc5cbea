# python -m mmi_tf.train --config snareseq --data DIR
# Aligns two assays of the same cells without their pairing, which only scores the result. Half a minute.
# DIR holds rna.npy and atac.npy, as prepared for SCOT (Demetci et al.).
data:
  pairing: row
  paired_fraction: 0
  test_fraction: 0
train:
  mine_pairs: true
evaluate:
  match_on: unit_rows
