"""OTLDA: topics as optimal-transport barycenters (Huynh, Zhao and Phung, 2020)."""
