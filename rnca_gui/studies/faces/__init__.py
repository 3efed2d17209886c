"""The Faces study: RCA, NCA and RNCA on one task, with their baselines."""
