"""What a fit has learned, and how it reads documents."""
