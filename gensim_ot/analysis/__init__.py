"""Tables, trends, tests, plots and the report."""
