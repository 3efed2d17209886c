"""What users save and open: studies, lessons, metrics and exports."""
