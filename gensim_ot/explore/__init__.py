"""Tables, pictures and scores, made from arrays and words."""
