# "Our MFU is 1.5%": try --measured 1.5%. Each sample reads 100 rows and writes them back.
name: recommender training
class: recommender
hardware: h100-sxm
phase: train
batch: 8_192
dense_flops: 10 MFLOP  # for each sample, forward and backward
efficiency: 5%         # of the peak bandwidth, as measured on these lookups
tables:
  - {count: 20, rows: 5M, row: 512 B, lookups: 5}
