"""The report: one web page, made from plain data."""
