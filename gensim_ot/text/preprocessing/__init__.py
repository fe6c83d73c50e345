"""The steps by which `Preprocessor` turns raw texts into words."""
