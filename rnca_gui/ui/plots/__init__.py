"""Plot parts that every workspace uses."""
