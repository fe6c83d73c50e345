"""Where words and documents lie, and how they cluster."""
