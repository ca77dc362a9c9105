# Small micro-batches under FSDP on a slow network: each one gathers every layer again.
name: LLM training
class: transformer
hardware: slow-network.yaml
model: llama-8b.json
phase: train
devices: 64
batch: 256
seq: 2048
micro_batch: 1
fsdp: true
