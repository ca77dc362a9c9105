# Four teams on one cluster.
hardware: h100-sxm
cluster:
  devices: 96
  network: 1.6 TB/s  # in all, between nodes
workloads:
  - {name: pretraining, class: transformer, model: llama-8b.json, phase: train, devices: 64,
     batch: 256, seq: 8192, fsdp: true}
  - {name: chat, class: transformer, model: llama-8b.json, phase: decode, devices: 8, batch: 256,
     seq: 2048}
  - name: ranking
    class: recommender
    devices: 16
    batch: 65_536
    dense_flops: 10 MFLOP
    tables: [{count: 100, rows: 20M, row: 512 B, lookups: 10}]
  - {name: notebooks, class: transformer, model: llama-8b.json, phase: prefill, devices: 8, batch: 8,
     busy: 5%}
