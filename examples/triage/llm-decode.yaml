# Every weight is read for only eight tokens, so a low MFU is no fault.
name: LLM decode
class: transformer
hardware: h100-sxm
model: llama-8b.json
phase: decode
batch: 8
seq: 2048
