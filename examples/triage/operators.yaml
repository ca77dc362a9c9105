# Any workload, as its operators. FLOPs and bytes are those of all devices; a message is one's own.
name: a ranking model
hardware: h100-sxm
devices: 4
batch: 16_384
dtype: bf16
weights: 400 MB
tables: 120GiB
operators:
  - name: lookup
    bytes_per_sample: 51_200 B
    content: tables
    access: random
    row: 128 B
    message: {kind: all-to-all, size: 256 KiB, count: 40}
  - {name: towers, flops_per_sample: 40 MFLOP, bytes: 1.6 GB, content: weights}
  - {name: scale, elements: 2e8, inputs: 1}
  - {name: gate, elements: 2e8, inputs: 2}
  - {name: activation, elements: 2e8, inputs: 1}
