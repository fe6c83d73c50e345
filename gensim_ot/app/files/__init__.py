"""Files as people save them in; texts, dates and groups out."""
