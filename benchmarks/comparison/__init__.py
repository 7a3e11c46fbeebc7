"""The parts of benchmarks/opennmt.py."""
