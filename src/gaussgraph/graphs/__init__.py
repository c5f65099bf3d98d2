"""Graph algorithms on numbered vertices."""
