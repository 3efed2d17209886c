"""Snapshots as figures for print. All but `view` load matplotlib, so import them only to draw."""
