"""New samples without labels, read and prepared as a training set was."""
