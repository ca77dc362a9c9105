# The machine of github.com/anthropics/original_performance_takehome: every operation takes a cycle.
name: challenge
lanes: 8
scratch: 1536
engines:
  alu:
    slots: 12
    operations: [add, subtract, multiply, divide, cdiv, remainder, xor, and, or,
                 shift_left, shift_right, less, equal]
  valu:
    slots: 6
    operations: [vadd, vsubtract, vmultiply, vdivide, vcdiv, vremainder, vxor, vand, vor,
                 vshift_left, vshift_right, vless, vequal, vbroadcast, multiply_add]
  load:
    slots: 2
    operations: [const, load, load_offset, vload]
  store:
    slots: 2
    operations: [store, vstore]
  flow:
    slots: 1
    operations: [select, vselect, add_imm, jump, cond_jump, cond_jump_rel, jump_indirect,
                 halt, pause, trace_write, coreid]
