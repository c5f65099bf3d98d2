"""Checked data of each kind, and what is done to them before a search or a fit."""
