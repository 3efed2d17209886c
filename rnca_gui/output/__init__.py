"""What leaves the program: tables, figures, reports and study files."""
