"""The second schedule of the loop IR: a host program that launches kernels on a grid of threads.

A *team* is what CUDA calls a thread block and HIP a workgroup, since a block here is a list of statements.
`plan` cuts a function into host steps and kernels. Each kernel is an ordinary `Function`, made by the passes
that `kernel` lists.
"""
