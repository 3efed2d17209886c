"""Snapshots as figures for print. matplotlib is imported only when one is drawn."""
