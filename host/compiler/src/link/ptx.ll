; The markers of ruddle-device in PTX. Intrinsics need no declaration.

@__ruddle_dynamic_shared = external addrspace(3) global [0 x i8], align 16

define i32 @__ruddle.pick(i32 %axis, i32 %x, i32 %y, i32 %z) {
  %is_x = icmp eq i32 %axis, 0
  %is_y = icmp eq i32 %axis, 1
  %y_or_z = select i1 %is_y, i32 %y, i32 %z
  %value = select i1 %is_x, i32 %x, i32 %y_or_z
  ret i32 %value
}

define i32 @__ruddle.thread_idx(i32 %axis) {
  %x = call i32 @llvm.nvvm.read.ptx.sreg.tid.x()
  %y = call i32 @llvm.nvvm.read.ptx.sreg.tid.y()
  %z = call i32 @llvm.nvvm.read.ptx.sreg.tid.z()
  %value = call i32 @__ruddle.pick(i32 %axis, i32 %x, i32 %y, i32 %z)
  ret i32 %value
}

define i32 @__ruddle.block_idx(i32 %axis) {
  %x = call i32 @llvm.nvvm.read.ptx.sreg.ctaid.x()
  %y = call i32 @llvm.nvvm.read.ptx.sreg.ctaid.y()
  %z = call i32 @llvm.nvvm.read.ptx.sreg.ctaid.z()
  %value = call i32 @__ruddle.pick(i32 %axis, i32 %x, i32 %y, i32 %z)
  ret i32 %value
}

define i32 @__ruddle.block_dim(i32 %axis) {
  %x = call i32 @llvm.nvvm.read.ptx.sreg.ntid.x()
  %y = call i32 @llvm.nvvm.read.ptx.sreg.ntid.y()
  %z = call i32 @llvm.nvvm.read.ptx.sreg.ntid.z()
  %value = call i32 @__ruddle.pick(i32 %axis, i32 %x, i32 %y, i32 %z)
  ret i32 %value
}

define i32 @__ruddle.grid_dim(i32 %axis) {
  %x = call i32 @llvm.nvvm.read.ptx.sreg.nctaid.x()
  %y = call i32 @llvm.nvvm.read.ptx.sreg.nctaid.y()
  %z = call i32 @llvm.nvvm.read.ptx.sreg.nctaid.z()
  %value = call i32 @__ruddle.pick(i32 %axis, i32 %x, i32 %y, i32 %z)
  ret i32 %value
}

; barrier.sync orders the block's memory accesses itself. Unlike bar.sync, it is defined when the
; threads of a warp arrive apart. `convergence::barriers` chooses between the two.
define void @__ruddle.barrier() {
  call void @llvm.nvvm.barrier.cta.sync.all(i32 0)
  ret void
}

define void @__ruddle.pause() {
  call void @llvm.nvvm.nanosleep(i32 32)
  ret void
}

define i64 @__ruddle.clock() {
  %now = call i64 @llvm.nvvm.read.ptx.sreg.clock64()
  ret i64 %now
}

define i64 @__ruddle.wall_clock() {
  %now = call i64 @llvm.nvvm.read.ptx.sreg.globaltimer()
  ret i64 %now
}

define void @__ruddle.exit() {
  call void @llvm.nvvm.exit()
  unreachable
}

define void @__ruddle.trap() {
  call void @llvm.trap()
  unreachable
}

define ptr @__ruddle.dynamic_shared() {
  ret ptr addrspacecast (ptr addrspace(3) @__ruddle_dynamic_shared to ptr)
}

define i32 @__ruddle.dynamic_shared_bytes() {
  %bytes = call i32 @llvm.nvvm.read.ptx.sreg.dynamic_smem_size()
  ret i32 %bytes
}
