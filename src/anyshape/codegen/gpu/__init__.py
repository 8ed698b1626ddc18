"""Kernels as LLVM modules for NVPTX, AMDGPU and the emulator, all from the emitter of the CPU."""
