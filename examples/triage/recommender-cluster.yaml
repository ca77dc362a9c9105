# The shape of MLPerf's DLRM-DCNv2. Try --devices 128 --batch 135168, or --sweep devices.
name: DLRM
class: recommender
hardware: h100-sxm
phase: train
devices: 8
batch: 55_296
dense_flops: 96.2 MFLOP  # 16.03M multiply-adds forward, and twice that backward
dense_parameters: 16M
dense_layers: 14
optimizer: adagrad
tables:
  - {count: 26, rows: 7_853_253, row: 512 B, lookups: 8.23}
