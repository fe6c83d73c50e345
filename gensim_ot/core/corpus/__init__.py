"""From bags of words to validated sparse blocks, and to the sample that training starts from."""
