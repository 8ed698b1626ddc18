"""The few kernels whose method differs on a GPU. They too are plain loops, which its schedule spreads."""
