"""Model runs on the clips of a study, statistics, figures and the report."""
