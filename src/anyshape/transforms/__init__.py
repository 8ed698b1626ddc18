"""The transforms, on flat lists of arrays and on programs. Each is a small interpreter."""
