# The tables are too large for the device, so a cache of hot ids stands in front of the host.
name: recommender serving
class: recommender
hardware: l4
phase: serve
batch: 256
rate: 100k QPS
dense_flops: 4 MFLOP
dense_parameters: 2M
cache: {size: 1 GiB, skew: 0.9}
tables:
  - {count: 40, rows: 10M, row: 256 B, lookups: 20, tier: host}
