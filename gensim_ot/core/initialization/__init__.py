"""The first topics. From random ones, these models end in poor local optima."""
