"""HMAX, for neocog and for PyTorch."""
