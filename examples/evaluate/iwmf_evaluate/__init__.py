"""Attacks and scores the purify command. `iwmf_evaluate.twin` holds its purifiers in PyTorch."""
