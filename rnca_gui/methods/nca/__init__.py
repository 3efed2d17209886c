"""The NCA family: objectives, solvers, and choosing λ."""
