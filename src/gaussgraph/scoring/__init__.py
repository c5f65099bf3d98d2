"""Proper scoring rules."""
