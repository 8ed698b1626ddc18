# `make test-gpu-emulated` and `make test-gpu` name this folder.
collect_ignore = ["exhaustive"]
