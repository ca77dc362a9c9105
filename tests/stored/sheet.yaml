name: a ranking model
hardware: h100-sxm
devices: 4
batch: 16_384
weights: 400 MB
operators:
  - {name: towers, flops_per_sample: 40.5 MFLOP, bytes: 1.6 GB, content: weights}
  - {name: exchange, bytes: 1 MB, message: {kind: all-to-all, size: 256 KiB, count: 40}}
  - {name: gate, elements: 2e8, inputs: 2}
